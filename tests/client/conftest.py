from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import pytest

from prefbandit_client import connect


@pytest.fixture
def service(server):
    with connect(server.address, server.token) as connected:
        yield connected


class Relay(grpc.GenericRpcHandler):
    """Stands between a client and the real server, and does what a bad network does."""

    def __init__(self, upstream):
        self.upstream = upstream
        self.calls = []
        self.headers = []
        self.lose_next_response_of = set()
        self.before = lambda name, context: None
        self.rewrite = lambda name, request: request

    def service(self, details):
        name = details.method.rpartition("/")[2]

        def forward(request, context):
            header = dict(details.invocation_metadata).get("authorization")
            self.calls.append(name)
            self.headers.append(header)
            self.before(name, context)
            request = self.rewrite(name, request)
            try:
                metadata = [("authorization", header)] if header else None
                response = self.upstream.unary_unary(details.method)(request, metadata=metadata)
            except grpc.RpcError as error:
                context.set_trailing_metadata(error.trailing_metadata())
                context.abort(error.code(), error.details())
            if name in self.lose_next_response_of:
                self.lose_next_response_of.remove(name)
                context.abort(grpc.StatusCode.UNAVAILABLE, "Socket closed")
            return response

        return grpc.unary_unary_rpc_method_handler(forward)


@pytest.fixture
def relay_at(server):
    """`relay_at(port)` starts a `Relay` to `server`, and gives it an `address`."""
    with ExitStack() as stack:

        def start(port=0):
            relay = Relay(stack.enter_context(grpc.insecure_channel(server.address)))
            front = grpc.server(stack.enter_context(ThreadPoolExecutor(4)), [relay])
            relay.address = f"127.0.0.1:{front.add_insecure_port(f'127.0.0.1:{port}')}"
            front.start()
            stack.callback(lambda: front.stop(None).wait())
            return relay

        yield start
