"""Faults under load. Tests run them briefly and the benchmark at length.

Each returns the crowd and its audit. Each waits for service to resume, and raises if it doesn't.
"""

import random
import resource
import time
from pathlib import Path

import psutil

from support.crowd import Crowd
from support.process import ServerProcess
from support.rpc import Rpc
from support.waiting import wait_until

CLEAN = {"lost": 0, "doubled": 0, "altered": 0, "unfitting": 0}


def kill_the_server(folder, rounds, respondents):
    with ServerProcess(folder, "--workers", 1) as server:

        def fault(crowd):
            server.kill()
            server.start()

        return _under_load([server], fault, rounds, respondents)


def kill_a_replica(folder, rounds, respondents, postgres):
    db = postgres.new_database()
    with (
        ServerProcess(folder, "--workers", 1, db=db) as first,
        ServerProcess(folder, "--workers", 1, db=db) as second,
    ):
        replicas = [first, second]

        def fault(crowd):
            replicas.reverse()
            replicas[0].kill()
            crowd.wait_for_answers(respondents)
            replicas[0].start()

        return _under_load([first, second], fault, rounds, respondents)


def crash_postgres(folder, rounds, respondents, postgres):
    with ServerProcess(folder, "--workers", 1, db=postgres.new_database()) as server:

        def fault(crowd):
            postgres.crash()
            try:
                wait_until(lambda: not server.is_healthy(), "health to fail")
            finally:
                postgres.start()
            wait_until(server.is_healthy, "health to return")

        return _under_load([server], fault, rounds, respondents)


def fill_the_disk(folder, rounds, respondents):
    """With a limit on the size of the server's files, which needs no privilege. Linux only."""
    with ServerProcess(folder, "--workers", 1) as server:
        process = psutil.Process(server.pid)
        unlimited = process.rlimit(resource.RLIMIT_FSIZE)

        def fault(crowd):
            room = min(Path(f"{server.db}-wal").stat().st_size + 10_000, 2**20)
            process.rlimit(resource.RLIMIT_FSIZE, (room, unlimited[1]))
            wait_until(lambda: not server.is_healthy(), "health to fail")
            process.rlimit(resource.RLIMIT_FSIZE, unlimited)
            wait_until(server.is_healthy, "health to return")

        return _under_load([server], fault, rounds, respondents)


def _under_load(servers, fault, rounds, respondents):
    rng = random.Random(0)
    rpc = Rpc(servers[0].address, servers[0].token)
    study_ids = [rpc.create(6).id, rpc.create(6, personal=True).id]
    rpc.channel.close()
    with Crowd(servers, study_ids, respondents, pause=0.02) as crowd:
        for _ in range(rounds):
            crowd.wait_for_answers(3 * respondents)
            time.sleep(rng.uniform(0, 0.2))
            fault(crowd)
        crowd.wait_for_answers(3 * respondents)
    rpc = Rpc(servers[0].address, servers[0].token)
    with rpc.channel:
        return crowd, crowd.audit(rpc)
