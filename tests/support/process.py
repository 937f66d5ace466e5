"""`prefbandit serve` as a process, which can be killed and started again."""

import http.client
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil

from support.ports import free_port
from support.waiting import wait_until

TOKEN = "the-owners-token"


class ServerProcess:
    """Keeps its ports and database across restarts. `token=None` uses the saved token."""

    def __init__(self, folder, *options, db=None, token=TOKEN):
        self.port, self.http_port = free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.http_url = f"http://127.0.0.1:{self.http_port}"
        self.db = str(db or Path(folder, "prefbandit.db"))
        self.token = token
        self.popen = None
        self._options = [str(option) for option in options]
        self._log = Path(folder, f"server-{self.port}.log")

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    @property
    def pid(self):
        return self.popen.pid

    def log(self):
        """What it has written since it last started."""
        return self._log.read_text()

    def is_healthy(self):
        return get(self.http_url, "/healthz")[0] == 200

    def workers(self):
        return psutil.Process(self.pid).children()

    def launch(self):
        ports = ["--port", str(self.port), "--http-port", str(self.http_port)]
        command = [sys.executable, "-m", "prefbandit_cli", "serve", "--db", self.db, *ports]
        environment = os.environ | {"PREFBANDIT_TOKEN": self.token or ""}
        with self._log.open("w") as log:
            self.popen = subprocess.Popen(
                [*command, *self._options], env=environment, stdout=log, stderr=log
            )
        return self

    def wait_ready(self):
        wait_until(lambda: "Serving" in self.log() or self.popen.poll() is not None, "the server")
        assert self.popen.poll() is None, self.log()
        return self

    def start(self):
        return self.launch().wait_ready()

    def stop(self):
        """Sends SIGTERM, and returns the exit code."""
        self.popen.send_signal(signal.SIGTERM)
        return self.popen.wait(60)

    def kill(self):
        if self.popen is not None:
            self.popen.kill()
            self.popen.wait()


def get(http_url, path):
    """The status and the body."""
    with closing(http.client.HTTPConnection(http_url.removeprefix("http://"))) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def metric(http_url, name):
    lines = get(http_url, "/metrics")[1].splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(f"{name} "))
