"""What the running service shows of itself: the health report, and the web page's view."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

from motemap.drivers.feed import SourceHealth
from motemap.gateway.mapping.pipeline import Pipeline
from motemap.gateway.output.site_map import Json
from motemap.gateway.problems import Problems
from motemap.gateway.service.clock import Clock
from motemap.gateway.service.ingest import Ingest
from motemap.gateway.service.scheduler import Scheduler
from motemap.localization.links import Links
from motemap.storage.database import StoreError
from motemap.storage.site_map import SiteMap

CRITICAL = {"store", "broker", "solve", "forwarding"}  # with any of these at fault, the service is not doing its job
CROWDED = "more new ids than the limit on nodes allows"


class Monitor:
    def __init__(
        self, ingest: Ingest, pipeline: Pipeline, scheduler: Scheduler, clock: Clock, problems: Problems
    ) -> None:
        self._ingest, self._pipeline, self._scheduler = ingest, pipeline, scheduler
        self._clock, self._problems = clock, problems
        self._began = time.monotonic()
        self._store_bytes: int | None = None

    def measure_store(self) -> None:
        with suppress(StoreError):
            self._store_bytes = self._pipeline.store.size()

    def health(self) -> Json:
        sources, faults = self._sources(), self._problems.current()
        window = self._pipeline.task.solve.window
        troubled = [source for source in sources if source["state"] == "down" or source["quiet_seconds"] > window]
        seconds = self._pipeline.tracker.solve_seconds
        return {
            "ok": not CRITICAL & faults.keys() and len(troubled) < len(sources),
            "problems": [*faults.values(), *(f"{source['name']}: {source['detail']}" for source in troubled)],
            "sources": sources,
            "solves": self._scheduler.solves,
            "solve_seconds": seconds and round(seconds, 3),
            "store_bytes": self._store_bytes,
            "uptime_seconds": round(time.monotonic() - self._began),
            "time": round(time.time(), 3),
        }

    def map(self) -> SiteMap | None:
        latest = self._pipeline.tracker.latest
        return latest.site_map if latest else None

    def links(self) -> Links | None:
        return self._pipeline.tracker.links

    def last_heard(self) -> Mapping[str, float]:
        latest = self._pipeline.tracker.latest
        heard = (latest.last_heard if latest else {}) | self._pipeline.last_heard()
        return {node: self._clock.time_of_day(reading) for node, reading in heard.items()}

    def span(self) -> tuple[float, float] | None:
        with suppress(StoreError):  # health says what is wrong
            return self._pipeline.store.history.span()
        return None

    def map_at(self, time: float) -> SiteMap | None:
        with suppress(StoreError):
            return self._pipeline.store.history.map_at(time)
        return None

    def trail(self, node: str) -> Sequence[tuple[float, float, float]]:
        with suppress(StoreError):
            return self._pipeline.store.history.trail(node)
        return ()

    def _sources(self) -> list[Json]:
        pipeline = self._pipeline
        stored, repeated, crowded = map(_by_edge, (pipeline.stored, pipeline.repeated, pipeline.crowded_out))
        reports = self._ingest.intake.health() | {edge.name: edge.health() for edge in self._ingest.edges}
        return [
            {
                "name": name,
                "stored": stored[name],
                "rejected": report.rejected + crowded[name],
                "repeated": repeated[name],
            }
            | self._condition(report, CROWDED if crowded[name] else report.last_rejection)
            for name, report in reports.items()
        ]

    def _condition(self, report: SourceHealth, rejection: str | None) -> Json:
        window = self._pipeline.task.solve.window
        quiet = report.state != "down" and report.quiet_s > window
        rejected = rejection and f"last rejected: {rejection}"
        remarks = [report.error, quiet and f"no reading for over {window:g} s", rejected]
        detail = "; ".join(remark for remark in remarks if isinstance(remark, str))
        state = "quiet" if quiet and report.state == "connected" else report.state
        return {"state": state, "quiet_seconds": report.quiet_s, "detail": detail or None}


def _by_edge(counts: Mapping[str, int]) -> Counter[str]:
    """With the sources of each edge added up."""
    totals: Counter[str] = Counter()
    for source, count in dict(counts).items():
        totals[source.partition("\t")[0]] += count
    return totals
