"""The `prefbandit` command, run in this process."""

import json
from typing import NamedTuple

from click.testing import CliRunner

from prefbandit_cli.main import main


class Run(NamedTuple):
    code: int
    out: str
    err: str

    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    def refusal(self):
        """The one line of a user's mistake."""
        assert self.code != 0
        assert self.out == ""
        [line] = [line for line in self.err.splitlines() if line.startswith("prefbandit: ")]
        assert self.err.endswith(f"{line}\n")
        return line


def run(*args, stdin=None):
    with CliRunner().isolation(input=stdin) as (out, err, _):
        try:
            main([str(arg) for arg in args])
        except SystemExit as stop:
            return Run(stop.code or 0, out.getvalue().decode(), err.getvalue().decode())
