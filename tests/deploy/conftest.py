import uuid
from contextlib import closing

import pytest

from tests.support.deployment import NotifySocket


@pytest.fixture
def systemd():
    with closing(NotifySocket(f"@motemap-test-{uuid.uuid4()}")) as listener:
        yield listener
