"""The checkpoint of the last solve, and the history of published maps."""

import zlib
from collections.abc import Iterator

import msgspec
from sqlalchemy import Select, func, select

from motemap.localization.solution import Position, Solution, Status
from motemap.storage.damage import DamagedBlock
from motemap.storage.database import Database, get_block, get_state, put_state
from motemap.storage.packing import inflate
from motemap.storage.schema import maps
from motemap.storage.site_map import MapPosition, SiteMap

TRAIL_MAPS = 50
LONGEST_GAP = 3600  # seconds between stored maps while nothing moves
SMALLEST_STEP = 0.05  # metres
STEP_OF_RADIUS = 0.25

HEADERS = select(maps.c.id, maps.c.time)


class Checkpoint(msgspec.Struct, frozen=True):
    """What a restarted service needs to carry on."""

    solution: Solution
    gone: tuple[Position, ...]  # nodes that have fallen silent, the most recently heard first
    last_heard: dict[str, float]  # on the store's clock
    settings: str  # a digest of the anchors and options that the solution was made with
    site_map: SiteMap


class History:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._stored: tuple[float, SiteMap] | None = None

    def save(self, latest: Checkpoint, clock: float) -> None:
        """Replaces the checkpoint. To spare the disk, the map joins the history only on a change, or hourly."""
        site_map = latest.site_map
        changed = not self._stored or clock - self._stored[0] >= LONGEST_GAP or _differ(self._stored[1], site_map)
        with self._database.writing() as connection:
            put_state(connection, "latest", _compressed(latest))
            if changed:
                time = clock if site_map.time is None else site_map.time
                connection.execute(maps.insert().values(clock=clock, time=time, data=_compressed(site_map)))
        if changed:
            self._stored = clock, site_map

    def latest(self) -> Checkpoint | None:
        with self._database.reading() as connection:
            data = get_state(connection, "latest")
        try:
            return msgspec.json.decode(zlib.decompress(data), type=Checkpoint) if data else None
        except (zlib.error, msgspec.DecodeError):
            return None  # the next solve makes another

    def span(self) -> tuple[float, float] | None:
        with self._database.reading() as connection:
            first, last = (connection.scalar(select(end(maps.c.time))) for end in (func.min, func.max))
        return None if first is None else (first, last)

    def map_at(self, time: float) -> SiteMap | None:
        found = self._maps(HEADERS.where(maps.c.time <= time).order_by(maps.c.time.desc()).limit(1))
        return next((site_map for _, site_map in found), None)

    def trail(self, node: str) -> list[tuple[float, float, float]]:
        found = self._maps(HEADERS.order_by(maps.c.id.desc()).limit(TRAIL_MAPS))
        return [
            (time, *position.place)
            for time, site_map in found
            for position in site_map.positions
            if position.node == node and position.place and position.status != Status.SILENT
        ][::-1]

    def _maps(self, query: Select[int, float]) -> Iterator[tuple[float, SiteMap]]:
        """Each undamaged map, with its time."""
        damage, blocks = self._database.damage, []
        with self._database.reading() as connection:
            for row, time in connection.execute(query).all():
                with damage.skipping("maps", row, time):
                    blocks.append((row, time, get_block(connection, maps, row)))
        for row, time, data in blocks:
            with damage.skipping("maps", row, time):
                yield time, _decoded(data)


def _decoded(data: bytes) -> SiteMap:
    try:
        return msgspec.json.decode(inflate(data), type=SiteMap)
    except msgspec.DecodeError as error:
        raise DamagedBlock(f"a map is damaged ({error})") from error


def _compressed(value: object) -> bytes:
    return zlib.compress(msgspec.json.encode(value, enc_hook=lambda number: number.tolist()))  # NumPy's scalars


def _differ(stored: SiteMap, site_map: SiteMap) -> bool:
    before, after = stored.positions, site_map.positions
    return len(before) != len(after) or any(map(_changed, before, after))


def _changed(old: MapPosition, new: MapPosition) -> bool:
    if (old.node, old.status, old.floor, old.x is None) != (new.node, new.status, new.floor, new.x is None):
        return True
    return old.distance(new) > max(SMALLEST_STEP, STEP_OF_RADIUS * (new.radius95 or 0))
