"""The server's memory as ever more studies are created and answered."""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

import psutil
import uvloop
from load import Caller, stub_of

from support.process import ServerProcess, metric


async def measure(server, studies):
    async with stub_of(server.address) as stub:
        caller = Caller(stub, server.token)

        async def add(count):
            for _ in range(count):
                await caller.answer(await caller.create(), 2)

        print("studies  in memory  server MB  workers MB")
        for step in range(1, 11):
            await asyncio.gather(*(add(studies // 100) for _ in range(10)))
            own = psutil.Process(server.pid).memory_info().rss
            workers = sum(worker.memory_info().rss for worker in server.workers())
            kept = metric(server.http_url, "prefbandit_studies_in_memory")
            made = step * (studies // 100) * 10
            print(
                f"{made:7,}  {kept:9,.0f}  {own / 2**20:9.0f}  {workers / 2**20:10.0f}", flush=True
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=10_000)
    studies = parser.parse_args().studies
    with tempfile.TemporaryDirectory() as folder, ServerProcess(folder) as server:
        uvloop.run(measure(server, studies))


if __name__ == "__main__":
    main()
