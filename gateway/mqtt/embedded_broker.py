"""The embedded broker, for a gateway that has no other. It keeps nothing on disk."""

import asyncio
import hmac
import logging
import threading
from dataclasses import dataclass, field

from amqtt.broker import Broker
from amqtt.plugins.base import BaseAuthPlugin
from amqtt.session import Session

from motemap.drivers.addresses import join_address
from motemap.drivers.errors import InputError
from motemap.gateway.addresses import listen_address, own_address
from motemap.gateway.config.tables import BrokerSettings

log = logging.getLogger(__name__)
SESSION_SECONDS = 3600
WAIT_STEPS = 100


class Login(BaseAuthPlugin):
    """Lets in the one configured user, or everybody if there is no password."""

    @dataclass
    class Config:
        login: str = field(default="", repr=False)
        own_id: str = ""
        own_topics: list[str] = field(default_factory=list)

    async def authenticate(self, *, session: Session) -> bool:
        # Others wait until the gateway has subscribed, or their first readings would go to nobody.
        external = not str(session.client_id).startswith(self.config.own_id)
        for _ in range(WAIT_STEPS):
            if external and not self.context.subscriptions.keys() >= set(self.config.own_topics):  # type: ignore[attr-defined]
                await asyncio.sleep(0.05)
        login: str = self.config.login
        return not login or hmac.compare_digest(f"{session.username}\0{session.password}".encode(), login.encode())


def start_broker(settings: BrokerSettings, own_topics: list[str]) -> str:
    """Runs it on a thread for as long as the process lasts, and gives its URL."""
    for name in "amqtt", "transitions", "asyncio":  # they log a traceback for each client that merely hangs up
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with settings.listener() as probe:
        host, port = listen_address(settings.listen)[0], probe.getsockname()[1]
    if (password := settings.password()) == "":
        raise InputError("[mqtt]: the password is empty")
    login = f"{settings.username}\0{password}" if password else ""
    config = {
        "listeners": {"default": {"type": "tcp", "bind": join_address(host, port)}},
        "plugins": {f"{__name__}.Login": {"login": login, "own_id": settings.client_id, "own_topics": own_topics}},
        "session_expiry_interval": SESSION_SECONDS,
    }

    async def start() -> None:
        await Broker(config).start()

    loop = asyncio.new_event_loop()
    loop.run_until_complete(start())
    threading.Thread(target=loop.run_forever, name="broker", daemon=True).start()
    log.info("The embedded broker listens on %s", join_address(host, port))
    return f"mqtt://{own_address(host, port)}"
