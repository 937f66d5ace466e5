"""What the service's benchmarks share: callers, a simple respondent, and the empty peer."""

import asyncio
import math
import random
import sys
import time
from contextlib import asynccontextmanager

import grpc
import numpy as np
import psutil
import uvloop

from prefbandit_api.v1 import service_pb2, service_pb2_grpc, study_pb2

ENDLESS = 10**9


def item_ids(count):
    return [str(n) for n in range(count)]


def respond(left, right, items, rng):
    """Utilities are spread over 3 logits, and close calls take longer."""
    gap = 3 * (int(left) - int(right)) / items
    seconds = 0.3 + rng.lognormvariate(-0.3 * abs(gap), 0.4)
    return rng.random() < 1 / (1 + math.exp(-gap)), seconds


class Caller:
    """Makes calls one after another, and keeps how long each took."""

    def __init__(self, stub, token):
        self.stub = stub
        self.seconds = []
        self._metadata = [("authorization", f"Bearer {token}")]
        self._rng = random.Random(0)

    async def call(self, method, request):
        started = time.perf_counter()
        response = await getattr(self.stub, method)(request, metadata=self._metadata)
        self.seconds.append(time.perf_counter() - started)
        return response

    async def create(self, items=20, seed=0):
        request = service_pb2.CreateStudyRequest(
            items=[{"id": name} for name in item_ids(items)],
            limits={"max_answers": ENDLESS},
            seed=seed,
        )
        return (await self.stub.CreateStudy(request, metadata=self._metadata)).study

    async def answer(self, study, count):
        """Two calls for each answer: NextQuery, then SubmitAnswer."""
        for _ in range(count):
            asked = await self.call("NextQuery", service_pb2.NextQueryRequest(study_id=study.id))
            left, seconds = respond(
                asked.query.left, asked.query.right, study.item_count, self._rng
            )
            request = service_pb2.SubmitAnswerRequest(
                study_id=study.id,
                query_id=asked.query.id,
                choice=study_pb2.CHOICE_LEFT if left else study_pb2.CHOICE_RIGHT,
            )
            request.seconds.FromMicroseconds(round(seconds * 1e6))
            await self.call("SubmitAnswer", request)


@asynccontextmanager
async def stub_of(address):
    async with grpc.aio.insecure_channel(address) as channel:
        await channel.channel_ready()
        yield service_pb2_grpc.StudyServiceStub(channel)


def percentiles(seconds):
    return "p50 {:.2f} ms, p99 {:.2f} ms".format(*np.percentile(seconds, [50, 99]) * 1e3)


def cpu_seconds(pid):
    """Of a process, and of its children together."""
    process = psutil.Process(pid)
    children = sum(sum(child.cpu_times()[:2]) for child in process.children())
    return np.array([sum(process.cpu_times()[:2]), children])


class _Empty(service_pb2_grpc.StudyServiceServicer):
    _asked = service_pb2.NextQueryResponse(query={"id": "1", "left": "0", "right": "1"})
    _told = service_pb2.SubmitAnswerResponse()

    async def NextQuery(self, request, context):
        return self._asked

    async def SubmitAnswer(self, request, context):
        return self._told


async def _serve_empty(address):
    server = grpc.aio.server()
    service_pb2_grpc.add_StudyServiceServicer_to_server(_Empty(), server)
    server.add_insecure_port(address)
    await server.start()
    await asyncio.to_thread(sys.stdin.read)
    await server.stop(0)


if __name__ == "__main__":
    uvloop.run(_serve_empty(sys.argv[1]))
