"""A connection to a server, and the studies on it."""

import os
import re
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Self

import grpc
import pandas as pd

import prefbandit as pb
from prefbandit import checks
from prefbandit.method import Method
from prefbandit.settings import MIN_RESPONDENTS, Form, Top
from prefbandit.study.items import Catalog
from prefbandit.study.spec import DEFAULT_METHOD, Spec
from prefbandit_api import mapping
from prefbandit_api.page import Page
from prefbandit_api.tokens import TOKEN_VARIABLE
from prefbandit_api.v1 import service_pb2 as rpc
from prefbandit_client.address import ADDRESS_VARIABLE, DEFAULT_ADDRESS, Address, is_this_machine
from prefbandit_client.study import RemoteStudy, page_message, upload
from prefbandit_client.transport import Transport

TIMEOUT_SECONDS = 60.0


@dataclass(frozen=True)
class StudySummary:
    id: str
    title: str
    created: datetime
    items: int
    status: pb.Status


def connect(
    address: str | None = None,
    token: str | None = None,
    *,
    tls: bool | None = None,
    ca_file: str | os.PathLike[str] | None = None,
    timeout: float = TIMEOUT_SECONDS,
) -> "Service":
    """A server's studies. Nothing is sent before the first call.

    Args:
        address: HOST:PORT. By default PREFBANDIT_SERVER, and then 127.0.0.1:50051.
        token: By default PREFBANDIT_TOKEN, and then the one that this user's server saved, which
            goes to that server alone.
        tls: By default it is used with a `ca_file`, and beyond this machine. Only False sends a
            token further in the clear.
        ca_file: A PEM file of the authority to trust, in place of the public ones.
        timeout: The most seconds that a call may take, its retries included.
    """
    where = Address.parse(address or os.environ.get(ADDRESS_VARIABLE) or DEFAULT_ADDRESS)
    if token is None:
        token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    # An empty token is a slip, which must not fall back to the owner's.
    if token is not None and not (isinstance(token, str) and re.fullmatch("[ -~]+", token)):
        raise pb.InvalidInput("token must be a string of printable ASCII characters")
    if not 0 < checks.check_number("timeout", timeout) <= checks.MAX_ANSWER_SECONDS:
        raise pb.InvalidInput(f"timeout must be over 0 s and at most a year, not {timeout:g}")
    if tls is None:
        tls = ca_file is not None or not is_this_machine(where.host)
    elif ca_file is not None and not tls:
        raise pb.InvalidInput("ca_file is for TLS, which is turned off; drop one of the two")
    credentials = grpc.ssl_channel_credentials(_certificates(ca_file)) if tls else None
    return Service(Transport(where, token, credentials, timeout))


class Service:
    """Made by `connect`. It and its studies may be shared between threads."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    @property
    def address(self) -> str:
        return str(self._transport.address)

    def create_study(
        self,
        items: Iterable[str | pb.Item],
        features: pd.DataFrame | None = None,
        *,
        form: Form = "pair",
        top: Top = 1,
        personal: bool = False,
        budget_seconds: float | None = None,
        max_answers: int | None = None,
        confidence: float | None = None,
        min_respondents: int = MIN_RESPONDENTS,
        method: Method | None = None,
        seed: int = 0,
        page: Page | None = None,
    ) -> RemoteStudy:
        """Create a study on the server. It takes the arguments of `pb.Study`, and one more.

        Args:
            page: What the study's pages show.
        """
        limits = pb.Limits(budget_seconds, max_answers, confidence, min_respondents)
        method = DEFAULT_METHOD if method is None else method
        # The engine checks the arguments here, so that a refusal is the very same as a local one.
        spec = Spec(Catalog.of(items, features), form, top, personal, limits, method, seed)
        shown = page_message(page)
        request = mapping.spec_to(spec, partial(upload, self._transport, spec.catalog))
        request.page.CopyFrom(shown)
        request.request_id = str(uuid.uuid4())
        created = self._transport.call("CreateStudy", request).study
        return RemoteStudy(self._transport, created.id, spec.form, spec.personal)

    def study(self, study_id: str) -> RemoteStudy:
        """Find a study again.

        Args:
            study_id: Its `id`.
        """
        request = rpc.GetPageRequest(study_id=checks.check_text("study_id", study_id))
        found = self._transport.call("GetPage", request)
        return RemoteStudy(self._transport, study_id, mapping.form_from(found.form), found.personal)

    def studies(self) -> list[StudySummary]:
        """Every study, oldest first."""
        return [
            StudySummary(
                study.id,
                study.title,
                study.create_time.ToDatetime(UTC),
                study.item_count,
                mapping.status_from(study.status),
            )
            for page in self._transport.pages("ListStudies", rpc.ListStudiesRequest())
            for study in page.studies
        ]

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Service({self.address!r})"


def _certificates(ca_file: str | os.PathLike[str] | None) -> bytes | None:
    if ca_file is None:
        return None
    try:
        pem = Path(ca_file).read_bytes()
    except OSError as error:
        raise pb.InvalidInput(f"ca_file {ca_file}: {error.strerror}") from None
    if b"BEGIN CERTIFICATE" not in pem:
        raise pb.InvalidInput(f"ca_file {ca_file} holds no certificate in PEM format")
    return pem
