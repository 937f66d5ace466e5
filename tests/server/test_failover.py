"""A PostgreSQL that stops taking writes."""

import pytest

from prefbandit_server.run import running_server
from support.postgres import Postgres
from support.process import get
from support.rpc import Rpc, refused
from support.waiting import wait_until


@pytest.fixture
def primary(postgres):
    """A cluster for one test. `postgres` is there to skip it if none can be had."""
    with Postgres() as cluster:
        yield cluster


def wait_for_health(server, status):
    wait_until(lambda: get(server.http_url, "/healthz")[0] == status, f"health of {status}", 30)


@pytest.mark.parametrize("options", ["", "?target_session_attrs=any"])
def test_health_is_red_while_it_is_read_only_and_service_resumes(primary, options):
    def set_read_only(value):
        setting = f"ALTER SYSTEM SET default_transaction_read_only = {value}"
        primary.execute(setting, "SELECT pg_reload_conf()")

    with running_server(primary.new_database() + options, workers=1) as server:
        rpc = Rpc(server.address, server.token)
        study = rpc.create()
        rpc.answer(study.id)
        set_read_only("on")
        wait_for_health(server, 503)
        refused("UNAVAILABLE", rpc.NextQuery, study_id=study.id)
        set_read_only("off")
        wait_for_health(server, 200)
        assert rpc.answer(study.id).progress.answers == 2


def test_sessions_that_would_stay_read_only_are_replaced(postgres):
    db = postgres.new_database()
    name = db.rpartition("/")[2]
    with running_server(f"{db}?target_session_attrs=any", workers=1) as server:
        rpc = Rpc(server.address, server.token)
        study = rpc.create()
        postgres.execute(
            f"ALTER DATABASE {name} SET default_transaction_read_only = on",
            f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'",
        )
        wait_for_health(server, 503)
        for _ in range(3):
            refused("UNAVAILABLE", rpc.NextQuery, study_id=study.id)
        postgres.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")
        wait_for_health(server, 200)
        assert rpc.answer(study.id).progress.answers == 1


def test_a_url_of_two_hosts_follows_a_failover(primary):
    db = primary.new_database()
    with Postgres(standby_of=primary) as standby:
        primary.execute(
            "ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()"
        )
        standby_first = db.replace("@", f"@127.0.0.1:{standby.port},")
        with running_server(standby_first, workers=1) as server:
            rpc = Rpc(server.address, server.token)
            study = rpc.create()
            rpc.answer(study.id)
            primary.crash()
            wait_for_health(server, 503)
            standby.promote()
            wait_for_health(server, 200)
            assert rpc.answer(study.id).progress.answers == 2
