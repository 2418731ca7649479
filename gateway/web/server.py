"""Runs the web application on threads of its own, beside the service."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import Any

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import create_server

from motemap.gateway.addresses import own_address
from motemap.gateway.config.tables import WebSettings
from motemap.gateway.web.app import application
from motemap.gateway.web.view import View

MOST_CONNECTIONS = 90  # at 100 sockets, waitress accepts no more


class _Channel(HTTPChannel):
    """A connection that makes room for itself, so that idle ones cannot keep a health check out."""

    def __init__(self, server: Any, *arguments: Any, **options: Any) -> None:
        if len(server.active_channels) >= MOST_CONNECTIONS:
            idle = [channel for channel in server.active_channels.values() if not channel.requests]
            if idle:
                min(idle, key=lambda channel: channel.last_activity).handle_close()
        super().__init__(server, *arguments, **options)


@contextmanager
def serve(settings: WebSettings, view: View, folder: Path = Path()) -> Iterator[str]:
    """Serves until the block ends, and gives the page's address. The floor plan's path is relative to `folder`."""
    app = application(settings, view, folder)
    listener = settings.listener()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a page's first load always queues a few files
    channels: dict[int, Any] = {}
    server: Any = create_server(
        app, channels, sockets=[listener], threads=3, ident="motemap", max_request_body_size=1024
    )
    server.channel_class = _Channel
    thread = Thread(target=server.run, name="web", daemon=True)
    thread.start()
    try:
        yield f"http://{own_address(*listener.getsockname()[:2])}/"
    finally:
        server.task_dispatcher.shutdown()
        # Only the polling thread may close the sockets. It ends when none is left.
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        thread.join(timeout=5)
