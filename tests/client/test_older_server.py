"""A server of release 0.1.0 drops the fields of a request that it does not know."""

import pandas as pd
import pytest

import prefbandit as pb
from prefbandit_api.v1.service_pb2 import CreateStudyRequest
from prefbandit_client import connect

ITEMS = list("abcd")


def without_new_fields(name, body):
    if name != "CreateStudy":
        return body
    request = CreateStudyRequest.FromString(body)
    request.method.ClearField("named")
    for field in ("study_id", "rank", "panel"):
        request.ClearField(field)
    return request.SerializeToString()


@pytest.fixture
def older(relay_at, server):
    relay = relay_at()
    relay.rewrite = without_new_fields
    with connect(relay.address, server.token) as service:
        yield service


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("method", "random"),
        ("method", "gse"),
        ("method", pb.NamedMethod("adaptive", {"use_times": False})),
        ("id", "chosen"),
        ("rank", "model"),
        ("panel", True),
    ],
)
def test_an_argument_that_it_drops_is_refused_and_leaves_no_study(older, service, name, value):
    before, features = len(older.studies()), pd.DataFrame({"model": list("xyxy")}, ITEMS)
    with pytest.raises(pb.Unsupported, match=f"{name}: the server is too old"):
        older.create_study(ITEMS, features, **{name: value})
    assert len(older.studies()) == before
    service.create_study(ITEMS, features, **{name: value}).delete()


@pytest.mark.parametrize("method", [pb.GSE(eta=3), pb.Adaptive(use_times=False)])
def test_what_it_knows_goes_through(older, method):
    assert older.create_study(ITEMS, method=method).method == method
