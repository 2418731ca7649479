import pytest

from storage.database import Database
from storage.store import Store


@pytest.fixture
def store(store_url):
    with Database(store_url, write=True, durable=False) as database:
        yield Store(database, 600)
