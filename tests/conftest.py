"""Fixtures that several packages' tests share. Imports wait until one is used."""

import os
from contextlib import ExitStack

import pytest


@pytest.fixture(scope="session", autouse=True)
def _own_settings(tmp_path_factory):
    """No test sees the developer's token, server or database."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PREFBANDIT_")]:
            patch.delenv(name)
        patch.setenv("PREFBANDIT_CONFIG_DIR", str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture(scope="session")
def server():
    """One server for all tests, in a thread: `address`, `http_url` and `token`."""
    from prefbandit_server.run import running_server

    with running_server(workers=2) as running:
        yield running


@pytest.fixture(scope="session")
def rpc(server):
    """The owner's plain gRPC calls to `server`."""
    from support.rpc import Rpc

    calls = Rpc(server.address, server.token)
    with calls.channel:
        yield calls


@pytest.fixture
def serve(tmp_path):
    """`serve(*options, db=, token=)` starts `prefbandit serve`, and returns a `ServerProcess`."""
    from support.process import ServerProcess

    with ExitStack() as stack:
        yield lambda *args, **kwargs: stack.enter_context(ServerProcess(tmp_path, *args, **kwargs))


@pytest.fixture(scope="session")
def postgres():
    from support.postgres import Postgres, find_binaries

    if find_binaries() is None:
        if os.environ.get("CI"):
            pytest.fail("PostgreSQL must be installed in CI")
        pytest.skip("PostgreSQL is not installed, so it is not tested")
    with Postgres() as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "prefbandit.db")
    return request.getfixturevalue("postgres").new_database()
