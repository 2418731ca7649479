import pytest

from motemap.storage.database import Database
from motemap.storage.store import Store


@pytest.fixture
def store(store_url):
    with Database(store_url, write=True, durable=False) as database:
        yield Store(database, 600)
