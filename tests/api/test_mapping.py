import inspect

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import prefbandit as pb
from prefbandit_api import mapping
from prefbandit_api.errors import from_status, to_status
from prefbandit_api.page import Page
from prefbandit_api.v1 import study_pb2


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e10, 1e10))
@example(0.9999999996)
@example(-1.5)
def test_a_time_crosses_the_wire_bit_for_bit(seconds):
    rounded = round(seconds, 9)
    duration = mapping.seconds_to(rounded)
    assert mapping.seconds_from(duration) == rounded
    assert duration.ToJsonString()


@pytest.mark.parametrize("method", [pb.Adaptive, pb.GSE])
def test_the_proto_has_every_option_of_a_method(method):
    message = getattr(study_pb2, method.__name__.capitalize())
    assert set(message.DESCRIPTOR.fields_by_name) == set(inspect.signature(method).parameters)


@pytest.mark.parametrize(
    "kind",
    [kind for kind in pb.Error.__subclasses__() if kind.__module__ == "prefbandit.errors"]
    + [pb.TooLarge],
)
def test_each_error_comes_back_as_itself(kind):
    error = from_status(*to_status(kind("what to do")))
    assert (type(error), str(error)) == (kind, "what to do")


def test_a_status_of_the_transport_is_an_error_of_ours():
    assert type(from_status("RESOURCE_EXHAUSTED", "", None)) is pb.Overloaded
    assert type(from_status("DEADLINE_EXCEEDED", "", None)) is pb.Unavailable


@pytest.mark.parametrize(
    "url",
    ["javascript:alert(1)", "//example.org", "https://", "https://a b", "http://[", "\thttp://a"],
)
def test_a_completion_url_must_be_a_web_address(url):
    with pytest.raises(pb.InvalidInput, match="completion_url"):
        Page(completion_url=url)
