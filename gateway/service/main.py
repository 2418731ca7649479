"""Puts the service together and runs it. The main thread ingests; the scheduler's thread solves and publishes."""

import logging
import signal
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

import click
from msgspec.structs import replace

from motemap.drivers.intake import Intake
from motemap.gateway.config import Loaded
from motemap.gateway.config.tables import Mqtt
from motemap.gateway.mapping.pipeline import Pipeline
from motemap.gateway.mapping.recording import Recorder
from motemap.gateway.mapping.solver_process import Solver
from motemap.gateway.mapping.tracker import Task
from motemap.gateway.mqtt.connection import Connection
from motemap.gateway.mqtt.edge import Forwarder, Receiver
from motemap.gateway.mqtt.publisher import Publisher, home_topic
from motemap.gateway.problems import Problems
from motemap.gateway.service.bookmarks import Bookmarks
from motemap.gateway.service.clock import Clock
from motemap.gateway.service.health import Monitor
from motemap.gateway.service.ingest import Ingest
from motemap.gateway.service.reloading import Reloader
from motemap.gateway.service.scheduler import Scheduler
from motemap.gateway.service.systemd import Notifier
from motemap.gateway.site import read_site
from motemap.gateway.web.server import serve
from motemap.storage.database import Database, StoreError
from motemap.storage.store import Store

log = logging.getLogger(__name__)

CHORE_SECONDS = 0.5
HEALTH_SECONDS = 10
UNANSWERED_SECONDS = 30
LISTENING_SECONDS = 12
LAST_SOLVE_SECONDS = 3  # granted to one that is under way at a stop


class WorkerDied(click.ClickException):
    """The process must end, for its supervisor to start it again."""


class Service:
    """Starts on construction. `stack` undoes each step, in reverse order."""

    def __init__(self, config: Loaded, stack: ExitStack) -> None:
        self.config, self.stopping = config, False
        self._problems = problems = Problems()
        self._reloader = Reloader(config, problems)
        self._notifier = Notifier()
        self._death: str | None = None
        self._handle_signals()
        site = read_site(config)
        store = Store(stack.enter_context(Database(config.store.url, write=True)), config.solve.window)
        self._clock = clock = Clock(store.last_time)
        self._solver = stack.enter_context(closing(Solver()))
        recorder = Recorder(Path(config.record), problems) if config.record else None
        self._pipeline = pipeline = Pipeline(store, Task(config.solve, site), self._solver, clock.now(), recorder)

        self.mqtt = mqtt = _reachable(config, store.database.backend.lasting_name(store.identity))
        status_topic = f"{home_topic(mqtt.prefix, config.edge)}/status"
        self._connection = connection = Connection(mqtt, problems, status_topic)
        self._forwarder = Forwarder(config.edge, mqtt.prefix, connection, store) if config.edge else None
        edges = [Receiver(name, mqtt.prefix, connection, store, site.aliases) for name in config.edges]
        intake, bookmarks = Intake(config.source, mqtt, site.aliases), Bookmarks(config.source, store.database)
        self._ingest = Ingest(intake, bookmarks, edges, pipeline, clock, problems)
        latest = None if config.edge else pipeline.tracker.latest
        self._publisher = Publisher(connection, config, replace(latest.site_map, moved=()) if latest else None)
        self._scheduler = Scheduler(config, pipeline, clock, problems, self._publisher.map)
        self.monitor = Monitor(self._ingest, pipeline, self._scheduler, clock, problems)
        self._reported: tuple[object, float] = None, 0
        self._start(stack)

    def _start(self, stack: ExitStack) -> None:
        self.url = stack.enter_context(serve(self.config.web, self.monitor, self.config.folder))
        stack.enter_context(self._connection)
        if not self.config.edge:
            self._solver.start()
        self._scheduler.start()
        stack.callback(self._stop_solving)
        self._ingest.intake.start()
        stack.callback(self._ingest.intake.close)

    def run(self) -> None:
        """Until `stopping` is set, as by SIGTERM or Ctrl-C. All that was received is then stored."""
        log.info("The live map is at %s", self.url)
        if not self.config.edge:
            log.info("Solving every %g s, once there are readings", self.config.solve.every)
        chores_due = 0.0
        self._notifier.ready()
        while not self.stopping and not self._death:
            if time.monotonic() >= chores_due:
                chores_due = time.monotonic() + CHORE_SECONDS
                self._chores()
            self._ingest.step()
        self._notifier.stopping()
        self._ingest.drain()
        if self._death:
            raise WorkerDied(f"{self._death}, so the service exits, to be started again")

    def _chores(self) -> None:
        if not self._scheduler.working() or not self._ingest.intake.alive():
            self._death = self._death or "the scheduler or a source has stopped working"
            return
        self._notifier.alive()
        if task := self._reloader.poll():
            self._pipeline.assign(task)
            self._scheduler.hurry()
        if self._forwarder:
            self._forward(self._forwarder)
        self._report(anew=self._listening() and self._publisher.catch_up())

    def _listening(self) -> bool:
        """Senders take `online` as their cue, so it waits a while for ports to open and subscriptions to be made."""
        reports = self._ingest.intake.health()
        states = [(reports[source.label].state, source.topic) for source in self.config.source]
        waiting = any(state == "connecting" or (topic and state == "down") for state, topic in states)
        return not waiting or time.monotonic() > self._connection.connected_at + LISTENING_SECONDS

    def _forward(self, forwarder: Forwarder) -> None:
        with self._problems.watch("forwarding", (StoreError, TimeoutError), "Readings wait on disk for the centre"):
            forwarder.forward(self._clock.now())
            if forwarder.unanswered_seconds() > UNANSWERED_SECONDS:
                raise TimeoutError(f'it does not answer; is it running, with "{self.config.edge}" among its edges?')

    def _report(self, anew: bool) -> None:
        """Health goes out at once when something is wrong or right again. It is never written to the store."""
        health = self.monitor.health()
        gist = health["ok"], self._problems.current(), [source["state"] for source in health["sources"]]
        if anew or gist != self._reported[0] or time.monotonic() >= self._reported[1]:
            self._reported = gist, time.monotonic() + min(HEALTH_SECONDS, self._pipeline.task.solve.every)
            self.monitor.measure_store()
            self._publisher.health(self.monitor.health())
            stored = sum(source["stored"] for source in health["sources"])
            self._notifier.status(next(iter(health["problems"]), f"{stored:,} readings stored"))

    def _stop_solving(self) -> None:
        self._scheduler.stop()
        self._scheduler.join(LAST_SOLVE_SECONDS)
        self._solver.close()
        self._scheduler.join(LAST_SOLVE_SECONDS)

    def _handle_signals(self) -> None:
        for number in signal.SIGTERM, signal.SIGINT:
            signal.signal(number, lambda *_: setattr(self, "stopping", True))
        signal.signal(signal.SIGHUP, lambda *_: setattr(self._reloader, "asked", True))
        threading.excepthook = self._thread_died

    def _thread_died(self, death: threading.ExceptHookArgs) -> None:
        name = death.thread.name if death.thread else "?"
        log.error("The thread %s failed", name, exc_info=death.exc_value)
        self._death = f"the thread {name} died of {death.exc_type.__name__}"


def _reachable(config: Loaded, identity: str) -> Mqtt:
    """The broker's settings, with a URL and a client id that is this gateway's alone. Starts the embedded broker."""
    own_id = "-".join(filter(None, ["motemap", config.edge, identity]))
    mqtt = replace(config.mqtt, client_id=config.mqtt.client_id or own_id)
    if mqtt.url:
        return mqtt
    from motemap.gateway.mqtt.embedded_broker import start_broker

    return replace(mqtt, url=start_broker(mqtt, [source.topic for source in config.source if source.topic]))
