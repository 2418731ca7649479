"""`motemap run`: the service."""

import logging
from contextlib import ExitStack

import click

from motemap.gateway.commands.options import config_option
from motemap.gateway.config import Loaded
from motemap.gateway.mapping.heap import share_one_heap


@click.command()
@config_option
def command(config: Loaded) -> None:
    """Run the service until SIGTERM or Ctrl-C. Edits to the anchors and to [solve] are taken up as it runs."""
    from motemap.gateway.service.main import Service

    share_one_heap()
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s", force=True)
    with ExitStack() as stack:
        Service(config, stack).run()
