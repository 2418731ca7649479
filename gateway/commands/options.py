"""Options that several commands take."""

import click

from gateway.config import load

config_option = click.option(
    "--config",
    default="motemap.toml",
    show_default=True,
    metavar="FILE",
    callback=lambda _context, _option, path: load(path),
    help="The configuration.",
)
