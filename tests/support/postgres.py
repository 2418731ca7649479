"""A real PostgreSQL server on a free loopback port."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support.waiting import free_port

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
PASSWORD = "s3cret-word"


class Postgres:
    def __init__(self):
        self.port = free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._folder = Path(tempfile.mkdtemp(prefix="motemap-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--no-sync", "--auth=trust", "--username=motemap", "--encoding=UTF8", "--locale=C")
        self.start()

    def start(self):
        options = f"-p {self.port} -k {self._folder} -h 127.0.0.1 -F"
        self._run("pg_ctl", "start", "--wait", "-l", self._folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def new_database(self):
        """Empties the one database, which is far quicker than making another."""
        import psycopg

        url = f"postgresql://motemap:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        with psycopg.connect(url) as connection:
            others = "FROM pg_stat_activity WHERE datname = 'postgres' AND pid <> pg_backend_pid()"
            connection.execute(f"SELECT pg_terminate_backend(pid, 9000) {others}")
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        return url

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        env = os.environ | {"PGDATA": str(self._folder / "data")}
        command = [PROGRAMS.with_name(program), *arguments]
        subprocess.run(command, check=True, user=self._user, env=env, cwd=self._folder, stdout=subprocess.DEVNULL)
