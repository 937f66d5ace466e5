"""`prefbandit serve` as a process, which can be killed and started again."""

import os
import signal
import subprocess
import sys
from pathlib import Path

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
