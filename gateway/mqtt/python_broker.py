"""amqtt, for a machine without Mosquitto. It can lose what it has acknowledged, so it is given no real reading."""

import asyncio
import logging
import threading

from amqtt.broker import Broker
from amqtt.session import Session

from motemap.drivers.addresses import join_address
from motemap.gateway.addresses import own_address
from motemap.gateway.config.tables import BrokerSettings

SESSION_SECONDS = 3600


class _Broker(Broker):
    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        """amqtt calls this for everybody's subscriptions whenever a client connects."""
        if any(subscriber is session for subscriber, _ in self.subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)


def start_python_broker(settings: BrokerSettings) -> str:
    """Runs it, with no login, on a thread for as long as the process lasts. Gives its URL."""
    for name in "amqtt", "transitions", "asyncio":  # they log a traceback for each client that merely hangs up
        logging.getLogger(name).setLevel(logging.CRITICAL)
    address = settings.free_address()
    config = {
        "listeners": {"default": {"type": "tcp", "bind": join_address(*address)}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
        "session_expiry_interval": SESSION_SECONDS,
    }

    async def start() -> None:
        await _Broker(config).start()

    loop = asyncio.new_event_loop()
    loop.run_until_complete(start())
    threading.Thread(target=loop.run_forever, name="broker", daemon=True).start()
    return f"mqtt://{own_address(*address)}"
