import os
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from motemap.storage import disk
from motemap.storage.archive import Archive
from motemap.storage.backup import back_up
from motemap.storage.database import Database
from motemap.storage.store import Store
from tests.storage.filling import START, fill, same

NOBODY = 65534


@contextmanager
def read_only(folder):
    """Root may write anywhere, so it takes another user's id meanwhile."""
    user = os.geteuid()
    folder.chmod(0o555)
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)
        folder.chmod(0o755)


def filled(path):
    with Database(f"sqlite:///{path}", write=True) as database:
        return fill(Store(database, 600), START + 60 * np.arange(3.0))


def test_a_backup_is_one_file_that_is_not_in_wal_mode(store, store_url, tmp_path):
    fill(store, [START])
    (folder := tmp_path / "backups").mkdir()
    back_up(store_url, folder / "copy.db")
    with Archive.open(f"sqlite:///{folder}/copy.db") as copy:
        copy.check()
        assert [path.name for path in folder.iterdir()] == ["copy.db"]
    assert (folder / "copy.db").read_bytes()[18:20] == b"\1\1"  # the header has 2 here for WAL


@pytest.mark.parametrize("name", ["copy.db", "stopped.db"])
def test_a_backup_or_a_stopped_store_is_read_from_a_read_only_folder(name, tmp_path):
    with TemporaryDirectory() as folder:  # other users cannot reach tmp_path
        everything = filled(tmp_path / "stopped.db")
        Path(folder, "stopped.db").write_bytes((tmp_path / "stopped.db").read_bytes())
        back_up(f"sqlite:///{tmp_path}/stopped.db", Path(folder, "copy.db"))
        with read_only(Path(folder)), Archive.open(f"sqlite:///{folder}/{name}") as archive:
            same(archive.recent(np.inf), everything)


def test_a_backup_does_not_take_the_last_of_the_stores_disk(tmp_path, monkeypatch):
    filled(tmp_path / "motemap.db")
    monkeypatch.setattr(disk, "spare", lambda _: 1000)
    with pytest.raises(ValueError, match="another disk"):
        back_up(f"sqlite:///{tmp_path}/motemap.db", tmp_path / "copy.db")
    assert not list(tmp_path.glob("*copy*")) + list(tmp_path.glob(".backup*"))
