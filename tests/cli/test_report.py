import sys

import pytest

from prefbandit import cet
from prefbandit_client import connect
from support.command import run


@pytest.fixture
def answers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "answers.csv"
    table = cet.simulate(respondents=6, polls=1, items=4).answers
    table.rename(columns={"seconds": "took"}).to_csv(path, index=False, sep=";")
    return path


def test_a_file_is_reported_without_the_extra(answers, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz", None)
    groups = "".join(f"respondent{n},{'ab'[n % 2]}\n" for n in range(1, 7))
    (tmp_path / "groups.csv").write_text(f"Respondent,Group\n{groups}")
    done = run("report", answers, "--seconds", "took", "--groups", "groups.csv")
    assert (done.code, done.out) == (0, "report.html\n")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "36 answers from 6 respondents" in page
    assert "the groups that you gave for 6 respondents" in page
    assert str(tmp_path) not in page
    assert ".[nuts]" in run("report", answers, "--seconds", "took", "--sample").refusal()


def test_a_study_is_reported_from_its_server(server, tmp_path):
    options = ("--server", server.address, "--token", server.token, "-o", tmp_path / "page.html")
    with connect(server.address, server.token) as service:
        study = service.create_study(["tea", "coffee", "cocoa"])
        assert run("report", study.id, *options).code == 0
        assert "nothing to report yet" in (tmp_path / "page.html").read_text(encoding="utf-8")
        for name in ("ann", "bob"):
            study.tell(study.ask(name), "left", 1.5)
        study.exclude("bob")
    assert run("report", study.id, *options).code == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("1 answer from", "1 excluded", "tea", "coffee", "cocoa"))
    assert "nosuch is not a file; as a study" in run("report", "nosuch", *options).refusal()


def test_mistakes_are_refused_and_the_answers_kept(answers):
    before = answers.read_bytes()
    assert "would overwrite" in run("report", answers, "-o", "answers.csv").refusal()
    assert "no folder" in run("report", answers, "-o", "missing/page.html").refusal()
    assert "missing.csv" in run("report", "missing.csv").refusal()
    assert answers.read_bytes() == before
