"""The configuration file, as frozen structures."""

import math
import tomllib
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from drivers import settings
from drivers.errors import InputError
from gateway.addresses import is_loopback, split_address
from gateway.config_checks import Seconds, convert, unknown
from gateway.home_assistant import HomeAssistantSettings
from gateway.web.settings import WebSettings

SQLITE = "sqlite:///"

EdgeName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.-]{1,64}$")]


class Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Mqtt(settings.Mqtt, frozen=True, kw_only=True):
    listen: str = "127.0.0.1:1883"  # where the embedded broker does

    def __post_init__(self) -> None:
        super().__post_init__()
        host, port = split_address(self.listen)
        if not host or port is None:
            raise ValueError('listen must be a host and a port, such as "127.0.0.1:1883"')
        if not self.url and not is_loopback(host) and not (self.username and (self.password_file or self.password_env)):
            raise ValueError("to listen beyond loopback, set username, and password_file or password_env")


class Store(Table, frozen=True):
    url: str = f"{SQLITE}motemap.db"
    keep: Seconds | None = None

    def relative_to(self, folder: Path) -> "Store":
        name = self.url.removeprefix(SQLITE)
        return (
            self
            if name in (self.url, "", ":memory:")
            else replace(self, url=sqlite_url(folder / Path(name).expanduser()))
        )


class Solve(Table, frozen=True):
    every: Seconds = Seconds(30)
    window: Seconds = Seconds(600)
    method: str = "auto"
    refine: bool = True
    bounds: tuple[float, float, float, float] | None = None
    dimensions: Literal[2, 3] | None = None
    timeout: Seconds = Seconds(300)
    forget: Seconds = Seconds(7 * 86400)

    def __post_init__(self) -> None:
        from localization.methods import METHODS

        if self.method not in (methods := ["auto", *METHODS]):
            raise ValueError(f"method: {unknown(self.method, methods)}")
        if self.bounds and not all(0 < self.bounds[axis + 2] - self.bounds[axis] < math.inf for axis in (0, 1)):
            raise ValueError("bounds must be [x0, y0, x1, y1] in metres, with x0 < x1 and y0 < y1")


class Config(Table, frozen=True):
    anchors: str | None = None
    heights: str | None = None
    aliases: str | None = None
    record: str | None = None
    edge: EdgeName | None = None  # this gateway's name, if it forwards its readings and solves nothing
    edges: tuple[EdgeName, ...] = ()  # the gateways that forward to this one
    mqtt: Mqtt = field(default_factory=Mqtt)
    store: Store = field(default_factory=Store)
    solve: Solve = field(default_factory=Solve)
    web: WebSettings = field(default_factory=WebSettings)
    home_assistant: HomeAssistantSettings | None = None
    source: tuple[settings.Source, ...] = ()

    def __post_init__(self) -> None:
        labels = [source.label for source in self.source] + list(self.edges)
        if twice := next((label for label in labels if labels.count(label) > 1), None):
            raise ValueError(f"two sources are both {twice}; remove one, or give each its own name")
        if self.edge and not (self.mqtt.url and self.source):
            raise ValueError("edge: an edge needs a [[source]], and [mqtt] url naming the broker that the centre uses")
        if self.edge and self.edges:
            raise ValueError("edge and edges: a gateway is an edge or a centre, so remove one of them")
        for source in self.source:
            _refuse_own_topics(source.topic, self.mqtt.prefix)


class Loaded(Config, frozen=True, kw_only=True):
    """A configuration that knows its file."""

    path: str

    @property
    def folder(self) -> Path:
        return Path(self.path).parent


def load(path: str | Path) -> Loaded:
    """Paths in the result are absolute. With nothing to read from, the gateway takes JSON on `<prefix>/rssi/#`."""
    try:
        config = convert(tomllib.loads(Path(path).read_text("utf-8-sig")), Config)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; `motemap init` writes a configuration") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: this is not UTF-8 text; save it as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f'{path}: {error}; each line is `key = "text"`, `key = 12`, or a [table]') from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    folder = Path(path).absolute().parent
    values = {name: getattr(config, name) for name in config.__struct_fields__}
    for name in "anchors", "heights", "aliases", "record":
        values[name] = values[name] and str(folder / Path(values[name]).expanduser())
    default = () if config.edges else (settings.Source(topic=f"{config.mqtt.prefix}/rssi/#"),)
    values["source"] = tuple(source.relative_to(folder) for source in config.source or default)
    values |= {"mqtt": config.mqtt.relative_to(folder), "store": config.store.relative_to(folder)}
    return Loaded(path=str(folder / Path(path).name), **values)


def sqlite_url(path: Path) -> str:
    return f"{SQLITE}{path}"


def _refuse_own_topics(topic: str | None, prefix: str) -> None:
    from paho.mqtt.client import topic_matches_sub

    if topic and any(topic_matches_sub(topic, f"{prefix}/{own}") for own in ("map", "position/1", "event")):
        raise ValueError(
            f'[[source]] topic "{topic}" covers what motemap publishes; narrow it, as in "{prefix}/rssi/#"'
        )
