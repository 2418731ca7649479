"""`motemap run`: the service."""

import logging

import click

from motemap.gateway.commands.options import config_option
from motemap.gateway.config import LoadedConfig
from motemap.gateway.mapping.heap import share_one_heap


@click.command()
@config_option
def command(config: LoadedConfig) -> None:
    """Run the service until SIGTERM or Ctrl-C. Edits to the anchors and to [solve] are taken up as it runs."""
    from motemap.gateway.service.main import start_service

    share_one_heap()
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s", force=True)
    with start_service(config) as service:
        service.run()
