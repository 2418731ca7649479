"""`motemap backup`: a copy of the store."""

from pathlib import Path

import click

from motemap.gateway.commands.options import config_option
from motemap.gateway.config import LoadedConfig
from motemap.storage.backup import back_up


@click.command()
@click.argument("destination", type=click.Path(dir_okay=False, path_type=Path))
@config_option
def command(destination: Path, config: LoadedConfig) -> None:
    """Copy the store, as it is at one moment, into the new SQLite file DESTINATION. The service may be running."""
    damage = back_up(config.store.url, destination).summary()
    if damage:
        raise click.ClickException(f"wrote {destination}, with all but {damage}")
    click.echo(f"Wrote {destination}", err=True)
