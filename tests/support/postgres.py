"""A throwaway PostgreSQL cluster on a loopback port."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from support.ports import free_port


def find_binaries():
    """The folder of initdb and pg_ctl, or None. Debian keeps them off PATH."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    return max(
        (path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None
    )


class Postgres:
    def __init__(self):
        self._binaries = find_binaries()
        self._port = free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="prefbandit-postgres-"))
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        self._running = False

    def __enter__(self):
        self._run("initdb", "--username=test", "--auth=trust", "-E", "UTF8", "--no-locale", "-N")
        self.start()
        return self

    def __exit__(self, *_):
        if self._running:
            self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k '' -c shared_buffers=32MB"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", self._folder / "log")
        self._running = True

    def crash(self):
        """Stops with no checkpoint, so that the next start must recover."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")
        self._running = False

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://test@127.0.0.1:{self._port}/{name}"

    def _run(self, program, *arguments):
        command = [self._binaries / program, "-D", self._folder / "data", *arguments]
        if self._user:
            # Popen's `user` would fork, which gRPC's threads don't take well.
            command = ["setpriv", f"--reuid={self._user}", *command]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
