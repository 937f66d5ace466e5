"""A gRPC client accepts 4 MiB unless it is set up for more."""

import grpc
import pytest

from prefbandit_api.limits import RESPONSE_BYTES_HEADER, STOCK_RESPONSE_BYTES
from prefbandit_client import connect
from support.rpc import Rpc, refused


@pytest.fixture(scope="module")
def study(rpc):
    """Its result is large because of the long names in it."""
    items = [{"id": f"{n:03}" + "🫖" * 997} for n in range(540)]
    study = rpc.create(items, rank_all=True)
    rpc.answer(study.id)
    return study


def test_a_stock_client_is_told_how_to_get_a_large_result_and_not_to_repeat(server, study):
    with grpc.insecure_channel(server.address) as channel:
        stock = Rpc(None, server.token, channel)
        message = refused("INVALID_ARGUMENT", stock.GetResult, study_id=study.id)
    assert RESPONSE_BYTES_HEADER in message


def test_a_client_that_accepts_more_gets_it(server, rpc, study):
    roomy = rpc.using(server.token)
    roomy.metadata.append((RESPONSE_BYTES_HEADER, "8000000"))
    assert roomy.GetResult(study_id=study.id).ByteSize() > STOCK_RESPONSE_BYTES
    with connect(server.address, server.token) as service:
        assert len(service.study(study.id).result().ranking) == 540


@pytest.mark.parametrize("value", ["lots", "-1", "8e6", "100", ""])
def test_a_bad_limit_is_refused_by_name(server, rpc, value):
    odd = rpc.using(server.token)
    odd.metadata.append((RESPONSE_BYTES_HEADER, value))
    assert RESPONSE_BYTES_HEADER in refused("INVALID_ARGUMENT", odd.ListStudies)
