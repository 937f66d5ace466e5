"""The ways of naming a database."""

from contextlib import closing
from pathlib import Path

import pytest

import prefbandit as pb
from prefbandit_server.run import running_server
from prefbandit_server.storage import open_store
from support.command import run
from support.postgres import Postgres
from support.rpc import Rpc

PASSWORD = "hun/ter#2 +%="


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def guarded(postgres):
    """The port of a cluster whose user ann needs a password."""
    with Postgres() as cluster:
        cluster.execute(
            f"CREATE USER ann PASSWORD '{PASSWORD}'",
            "CREATE DATABASE polls OWNER ann",
            "COPY (SELECT 'host all all 127.0.0.1/32 scram-sha-256') "
            f"TO '{cluster.data / 'pg_hba.conf'}'",
            "SELECT pg_reload_conf()",
        )
        yield cluster.port


@pytest.mark.parametrize(
    "db",
    [
        "host=127.0.0.1 port={port} dbname=polls user=ann password='{password}'",
        " password = '{password}' host=127.0.0.1,127.0.0.1 port={port} dbname=polls user=ann",
        "postgresql://ann:{password}@127.0.0.1:{port}/polls",
        "postgres://ann:hun%2Fter%232%20+%25%3D@127.0.0.1:{port},127.0.0.1:{port}/polls",
        "postgresql+psycopg://ann:{password}@/polls?host=127.0.0.1&port={port}",
    ],
)
def test_each_form_reaches_postgres_and_makes_no_file(guarded, tmp_path, db):
    with running_server(db.format(port=guarded, password=PASSWORD), workers=1) as server:
        assert Rpc(server.address, server.token).create().id
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "db",
    [
        "host=127.0.0.1 port={port} user=ann password=secret",
        "host=127.0.0.1 port={port} password=my secret",
        "host=127.0.0.1 port={port} password='secret",
        "host=127.0.0.1 port={port} user= password=secret",
        "host=127.0.0.1 port= password=secret",
        "hots=127.0.0.1 password=secret",
        "Host=127.0.0.1;Port={port};Password=secret",
        "'host=127.0.0.1 password=secret'",
        "postgresql://ann:secret@127.0.0.1:{port}/polls",
        "postgresql://ann:my@secret@127.0.0.1:{port}/polls",
        "postgresql://ann:secret@[::1/polls",
        "postgresql://127.0.0.1:secret/polls",
        "postgresql:/ann:secret@127.0.0.1:{port}/polls",
        "ann:secret@127.0.0.1:{port}/polls",
        "jdbc:postgresql://127.0.0.1:{port}/polls?password=secret",
    ],
)
def test_a_wrong_one_makes_no_file_and_shows_no_password(guarded, tmp_path, db):
    db = db.format(port=guarded)
    with pytest.raises((pb.InvalidInput, pb.Unavailable), match=r"^db ") as caught:
        open_store(db)
    assert "secret" not in str(caught.value)
    assert "secret" not in run("backup", "copy.db", "--db", db).refusal()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("command", [["serve"], ["backup", "copy.db"]])
def test_forgotten_quotes_show_no_password(command):
    refusal = run(*command, "--db", "host=127.0.0.1", "password=secret").refusal()
    assert "quotes" in refusal
    assert "secret" not in refusal


@pytest.mark.parametrize("name", ["run=1.db", "my host.db", "ann@work.db", "./host=a.db"])
def test_an_odd_name_is_still_a_file(name):
    with closing(open_store(name)):
        assert Path(name).is_file()


def test_a_file_that_an_earlier_release_made_of_a_connection_string_is_not_passed_over():
    db = "host=127.0.0.1 password=secret"
    Path(db).touch()
    with pytest.raises(pb.InvalidInput, match="rename the file") as caught:
        open_store(db)
    assert "secret" not in str(caught.value)


def test_a_missing_folder_is_named_as_the_cause(tmp_path):
    with pytest.raises(pb.InvalidInput, match=r"there is no folder .*polls; make"):
        open_store("polls/prefbandit.db")
    assert list(tmp_path.iterdir()) == []
