"""Options that several commands take."""

from collections.abc import Callable
from typing import Any, TypeVar

import click
from msgspec.structs import asdict

from motemap.drivers.formats import FORMATS
from motemap.drivers.settings import parse_options
from motemap.gateway.config import load
from motemap.gateway.config.tables import BrokerSettings

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(exists=True, dir_okay=False)
FILE_OR_STDIN = click.Path(exists=True, dir_okay=False, allow_dash=True)

config_option = click.option(
    "--config",
    default="motemap.toml",
    show_default=True,
    metavar="FILE",
    callback=lambda _context, _option, path: load(path),
    help="The configuration.",
)


def format_options(command: Command) -> Command:
    command = click.option(
        "--option",
        "options",
        multiple=True,
        metavar="KEY=VALUE",
        callback=lambda _context, _option, pairs: parse_options(pairs),
        help="An option of the input format.",
    )(command)
    formats = click.Choice(list(FORMATS))
    return click.option("--input-format", type=formats, help="Default: recognized from the first lines.")(command)


def broker_options(command: Command) -> Command:
    command = click.option("--prefix", help="Of the topics. Default: motemap.")(command)
    command = click.option("--mqtt", "url", metavar="URL", help="The broker, such as mqtt://127.0.0.1:1883.")(command)
    return click.option("--config", type=FILE, help="Use this configuration's broker, login and prefix.")(command)


def chosen_broker(config: str | None, url: str | None, prefix: str | None) -> BrokerSettings:
    if config and url:
        raise click.UsageError("give --config or --mqtt, not both: a configuration's login is for its own broker")
    mqtt = (load(config).mqtt if config else BrokerSettings(url=url)).for_guest()
    return BrokerSettings(**asdict(mqtt) | {"prefix": prefix or mqtt.prefix})
