"""Runs the shell commands of docs/service.md."""

import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "service.md"


def blocks():
    return re.findall(r"(?s)```sh\n(.*?)```", PAGE.read_text("utf-8"))


@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq on PATH")
def test_the_loop_stops_when_calls_fail():
    script = "call() { echo refused >&2; false; }\n" + blocks()[1]
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True, timeout=20)
    assert done.stderr.count("refused") == 4


@pytest.mark.parametrize("tool", ["grpcurl", "curl"])
def test_a_whole_study(server, tool, tmp_path):
    if not (shutil.which(tool) and shutil.which("jq")):
        pytest.skip(f"needs {tool} and jq on PATH")
    with_grpcurl, study, with_curl, downloads = blocks()
    script = with_grpcurl + (with_curl + study + downloads if tool == "curl" else study)
    script = script.replace("127.0.0.1:50051", server.address)
    script = script.replace("http://127.0.0.1:8080", server.http_url)
    environment = os.environ | {"PREFBANDIT_TOKEN": server.token, "no_proxy": "127.0.0.1"}
    printed = subprocess.check_output(
        ["sh", "-ec", script], env=environment, cwd=tmp_path, text=True
    )
    result = json.loads(printed[printed.rindex("{") :])
    assert (result["best"], result["ended"]) == ("tea", "ENDING_BUDGET_SECONDS")
    assert result["confidence"] > 0.5
    if tool == "curl":
        answers, items = (
            list(csv.DictReader((tmp_path / name).read_text("utf-8").splitlines()))
            for name in ("answers.csv", "items.csv")
        )
        assert {answer["seconds"] for answer in answers} == {"1.4"}
        assert len(items) == 3
