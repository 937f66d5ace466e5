"""A real server that has methods which this process lacks, and that then loses them."""

import os
from concurrent.futures import ThreadPoolExecutor

import grpc
import pandas as pd
import pytest

import prefbandit as pb
from prefbandit_client import connect
from prefbandit_server.run import running_server
from support import plugins
from support.command import run
from support.rpc import Rpc
from support.waiting import wait_until

ITEMS = ["a", "b", "c", "d"]
FAULTY = """
import sys
from dataclasses import dataclass
from prefbandit_thompson import Thompson, ThompsonLearner

class Learner(ThompsonLearner):
    def observe(self, seen):
        if self.where == "observe":
            sys.exit(f"secret of {seen.respondent}")
        super().observe(seen)

    def estimate(self):
        return 1 / 0 if self.where == "estimate" else super().estimate()

@dataclass(frozen=True)
class Faulty(Thompson):
    where: str = "nowhere"

    def start(self, brief, given, run):
        learner = Learner(brief.size, self.prior)
        learner.where, learner.run = self.where, run
        if self.where == "pickle":
            learner.link = lambda x: x
        return learner
"""
STUCK = """
import time
from dataclasses import dataclass
from pathlib import Path
from prefbandit_thompson import Thompson, ThompsonLearner

class Learner(ThompsonLearner):
    def wait(self, call):
        if call == self.method.call:
            (gate := Path(self.method.gate)).touch()
            while gate.exists():
                time.sleep(0.02)

    def observe(self, seen):
        self.wait("observe")
        super().observe(seen)

    def estimate(self):
        self.wait("estimate")
        return super().estimate()

    def is_finished(self):
        return self.wins.sum() > len(self.wins)

@dataclass(frozen=True)
class Stuck(Thompson):
    call: str = ""
    gate: str = ""
    runs_out = True

    def start(self, brief, given, run):
        learner = Learner(brief.size, self.prior)
        learner.method = self
        return learner
"""


def answer(study, count):
    queries = []
    for _ in range(count):
        queries.append(query := study.ask("ann"))
        study.tell(query, "left" if query.left < query.right else "right", 1.0)
    return queries


def check_faults_cost_no_answer(service, server):
    def faulty(where):
        study = service.create_study(ITEMS, method=pb.NamedMethod("faulty", {"where": where}))
        answer(study, 1)
        return study

    for where, cause in {
        "estimate": "estimate raised ZeroDivisionError",
        "pickle": "pickling",
        "observe": "observe raised SystemExit",
    }.items():
        study = faulty(where)
        with pytest.raises(pb.MethodFailed, match=f"method Faulty: {cause}"):
            study.result()
        assert len(study.answers()) == 1
    with pytest.raises(grpc.RpcError) as refusal:
        Rpc(server.address, study.respondent_token).NextQuery(study_id=study.id, respondent="bob")
    assert "secret" not in refusal.value.details()
    assert "secret of ann" in server.log()
    assert '"faulty", "thompson"]' in server.log()
    assert faulty("nowhere").result().has_leader


def check_commands(server, tmp_path):
    at = ("--server", server.address, "--token", server.token, "--json")
    (items := tmp_path / "items.txt").write_text("tea\ncoffee\n")
    method = ("--method", "thompson", "--parameter", "prior=3")
    created = run("study", "create", items, *method, *at).json()
    shown = run("study", "show", created["id"], *at).json()
    assert shown["method"] == {"name": "thompson", "prior": 3.0}
    assert run("simulate", *method, "--max-answers", 9, *at).json()["found"]["answers"] == 9
    assert "faulty, thompson" in run("study", "create", items, "--method", "x", *at).refusal()


def test_a_method_comes_goes_and_returns(example_site, site, serve, tmp_path, monkeypatch):
    (own := tmp_path / "own").mkdir()
    plugins.install(own, "faulty", FAULTY, "faulty = faulty:Faulty")
    monkeypatch.setenv("PYTHONPATH", f"{example_site}{os.pathsep}{own}")
    server, method = serve("--workers", 1), pb.NamedMethod("thompson", {"prior": 2.0})
    twin = pb.Study(ITEMS, method=plugins.example().Thompson(2.0))
    with connect(server.address, server.token) as service:
        study, bystander = service.create_study(ITEMS, method=method), service.create_study(ITEMS)
        assert study.method == method
        assert answer(study, 20) == answer(twin, 20)
        check_faults_cost_no_answer(service, server)
        assert study.result().ranking.equals(twin.result().ranking)
        check_commands(server, tmp_path)
        held = study.ask("ann")

    server.kill()
    with running_server(server.db) as bare, connect(bare.address, bare.token) as service:
        study = service.study(study.id)
        for each in (study, twin):
            each.tell(twin.ask("ann"), "left", 1.0)
        for call in (
            study.ask,
            study.result,
            lambda: study.undo(held),
            lambda: study.update(confidence=0.9),
            lambda: study.add_items(["e"]),
        ):
            with pytest.raises(
                pb.Unsupported, match=r"'thompson' is not installed.* adaptive, gse"
            ):
                call()
        assert (study.method, study.status().answers) == (method, 21)
        at = ("--server", bare.address, "--token", bare.token)
        assert run("study", "export", study.id, "-o", tmp_path / "out.csv", *at).code == 0
        assert len(pd.read_csv(tmp_path / "out.csv")) == 21
        study.save(tmp_path / "saved")
        with pytest.raises(pb.Unsupported, match="not installed"):
            service.load(tmp_path / "saved")
        assert service.study(bystander.id).ask()

    monkeypatch.syspath_prepend(example_site)
    with running_server(server.db) as again, connect(again.address, again.token) as service:
        study = service.study(study.id)
        assert study.method == twin.method
        assert pb.load(tmp_path / "saved").result().ranking.equals(twin.result().ranking)
        assert answer(study, 3) == answer(twin, 3)
        assert service.create_study(ITEMS, method=twin.method).method == twin.method


def test_a_method_that_hangs_holds_up_no_other(example_site, serve, tmp_path, monkeypatch):
    (own := tmp_path / "own").mkdir()
    plugins.install(own, "stuck", STUCK, "stuck = stuck:Stuck")
    monkeypatch.setenv("PYTHONPATH", f"{example_site}{os.pathsep}{own}")
    server, gate = serve("--workers", 1), tmp_path / "gate"

    def use(study):
        answer(study, 1)
        return study.result()

    with connect(server.address, server.token) as service, ThreadPoolExecutor() as threads:
        for call in ("observe", "estimate"):
            method = pb.NamedMethod("stuck", {"call": call, "gate": str(gate)})
            stuck = threads.submit(use, service.create_study(ITEMS, method=method))
            wait_until(gate.exists, f"{call} to hang")
            try:
                other = threads.submit(lambda: use(service.create_study(ITEMS))).result(60)
                assert (other.answers, stuck.done()) == (1, False)
            finally:
                gate.unlink()
            assert stuck.result().ended == "finished"


@pytest.mark.parametrize(
    "text", ["{", "[1]", '{"eta": NaN}', '{"speed": 1}', "[" * 60_000], ids=len
)
def test_parameters_on_the_wire_are_checked(rpc, text):
    with pytest.raises(grpc.RpcError) as refusal:
        rpc.create(method={"named": {"name": "gse", "parameters_json": text}})
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_a_built_in_method_may_be_named_and_is_reported_as_ever(rpc):
    study = rpc.create(method={"named": {"name": "gse", "parameters_json": '{"eta": 3}'}})
    assert study.method.gse.eta == 3
    named = rpc.create(method={"named": {"name": "random"}}).method.named
    assert (named.name, named.takes_any_query, named.plans_ahead) == ("random", True, False)
    assert not named.foresees_its_end
