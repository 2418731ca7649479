"""The service's health and its last solve, for Prometheus."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from motemap.gateway.output.site_map import Json
from motemap.gateway.web.view import View
from motemap.storage.site_map import SiteMap

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
SOURCE_COUNTERS = {"stored": "readings_stored", "rejected": "readings_rejected", "lost_bytes": "lost_bytes"}


def exposition(view: View) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Service(view))
    ProcessCollector(registry=registry)
    return generate_latest(registry)


class _Service(Collector):
    def __init__(self, view: View) -> None:
        self._view = view

    def collect(self) -> Iterator[Metric]:
        health = self._view.health()
        yield CounterMetricFamily("motemap_solves", "Maps made", health["solves"])
        yield from _gauges("motemap", health | {"solves": None}, "motemap/health")
        yield from _sources(health["sources"])
        if site_map := self._view.map():
            yield from _solve(site_map)


def _gauges(prefix: str, figures: Json, origin: str) -> Iterator[Metric]:
    for key, value in figures.items():
        if isinstance(value, int | float):
            yield GaugeMetricFamily(f"{prefix}_{key}", f"{key} in {origin}", value)


def _sources(sources: list[Json]) -> Iterator[Metric]:
    for key, name in SOURCE_COUNTERS.items():
        counter = CounterMetricFamily(f"motemap_{name}", f"{key} of a source in motemap/health", labels=["source"])
        for source in sources:
            counter.add_metric([source["name"]], source[key])
        yield counter
    states = GaugeMetricFamily("motemap_source_state", "1 for each source's state", labels=["source", "state"])
    for source in sources:
        states.add_metric([source["name"], source["state"]], 1)
    yield states


def _solve(site_map: SiteMap) -> Iterator[Metric]:
    nodes = GaugeMetricFamily("motemap_map_nodes", "Nodes on the last map", labels=["status"])
    for status, count in sorted(Counter(position.status for position in site_map.positions).items()):
        nodes.add_metric([status], count)
    yield nodes
    figures = {
        "time_seconds": site_map.time,
        "last_reading_time_seconds": site_map.last_reading,
        "expected_error_meters": site_map.survey.expected_error,
        "suspect_anchors": len(site_map.survey.suspects),
        "contradicted_positions": len(site_map.survey.contradicted),
        "faulty_radios": len(site_map.survey.faulty_radios),
    }
    yield from _gauges("motemap_map", figures, "the last map")
    if site_map.channel:
        yield from _gauges("motemap_channel", asdict(site_map.channel), "the fitted path-loss model")
