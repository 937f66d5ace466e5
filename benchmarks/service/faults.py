"""Faults under load, at length. It exits with 1 if any answer is lost, doubled or altered."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from support import faults
from support.postgres import Postgres


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100, help="of a server on SQLite")
    parser.add_argument("--rounds", type=int, default=10, help="of each other fault")
    parser.add_argument("--respondents", type=int, default=20)
    arguments = parser.parse_args()
    clean = True
    with Postgres() as postgres:
        for name, scenario, rounds in [
            ("SIGKILL", faults.kill_the_server, arguments.kills),
            ("replica killed", partial(faults.kill_a_replica, postgres=postgres), arguments.rounds),
            (
                "PostgreSQL crash",
                partial(faults.crash_postgres, postgres=postgres),
                arguments.rounds,
            ),
            ("full disk", faults.fill_the_disk, arguments.rounds),
        ]:
            with tempfile.TemporaryDirectory() as folder:
                crowd, audit = scenario(folder, rounds, arguments.respondents)
            print(f"{name} × {rounds}: {len(crowd.acknowledged):,} acknowledged; {audit}")
            print(f"  failed calls: {dict(crowd.failures)}", flush=True)
            clean &= audit == faults.CLEAN
    sys.exit(not clean)


if __name__ == "__main__":
    main()
