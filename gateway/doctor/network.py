"""The broker, and the addresses that the service is to listen on."""

import json
import socket
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPException

from msgspec.structs import replace

from drivers.errors import InputError
from gateway.addresses import split_address
from gateway.config import Config
from gateway.doctor.finding import Finding
from gateway.mqtt.brief_client import visit

OWN_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def check_broker(config: Config, running: bool) -> Iterator[Finding]:
    mqtt = config.mqtt
    try:
        if mqtt.url:
            with visit(replace(mqtt, client_id=None)):
                yield Finding("ok", "broker", f"connected to {mqtt.url}")
        else:
            mqtt.password()
            advice = f'to use a broker that is there, set url = "mqtt://{mqtt.listen}" in [mqtt], or else change listen'
            yield _check_address("broker", mqtt.listen, running, advice)
    except InputError as error:
        yield Finding("FIX", "broker", str(error))


def check_page(config: Config, running: bool) -> Iterator[Finding]:
    yield _check_address("page", config.web.listen, running, "change listen in [web]")


def check_service(config: Config) -> Iterator[Finding]:
    """A running service holds the ports, so it is asked how they are."""
    host, port = config.web.address()
    connection = HTTPConnection(OWN_ADDRESS.get(host, host), port, timeout=5)
    try:
        connection.request("GET", "/healthz")
        health = json.load(connection.getresponse())
        sources, problems = health["sources"], health["problems"]
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        yield Finding("note", "service", f"running, but its health cannot be read at {config.web.listen}")
        return
    finally:
        connection.close()
    yield Finding("ok", "service", "running, so the sources are as it reports them")
    for source in sources:
        if source["state"] not in ("down", "quiet"):  # those are among the problems
            counts = f"{source['state']}, {source['stored']:,} readings stored, {source['rejected']:,} rejected"
            useless = source["rejected"] and not source["stored"]
            text = "; ".join(filter(None, [counts, source["detail"]]))
            yield Finding("FIX" if useless else "ok", source["name"], text)
    yield from (Finding("FIX", "service", problem) for problem in problems)


def _check_address(subject: str, listen: str, running: bool, advice: str) -> Finding:
    if running:
        return Finding("ok", subject, f"the service listens on {listen}")
    host, port = split_address(listen)
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        return Finding("FIX", subject, f"cannot listen on {listen}: {(error.strerror or '').split(' (')[0]}; {advice}")
    return Finding("ok", subject, f"the service will listen on {listen}")
