"""Run with version 0.1.0: saves a store with each way to end, and who had ended in each study."""

import json
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from prefbandit_client import Page, connect
from prefbandit_server.run import running_server
from prefbandit_server.storage.backup import back_up

ITEMS = ["a", "b"]
NAMES = ["", "ann", "bo", "cy", "newcomer"]


def tie(study, name, seconds, count=1_000):
    while count and (query := study.ask(name)) is not None:
        study.tell(query, "tie", seconds)
        count -= 1


def prefer_a(study, name):
    while (query := study.ask(name)) is not None:
        study.tell(query, "left" if query.left == "a" else "right", 1.0)


def fill(create):
    tie(create("nameless, out of time"), "", 30)
    tie(create("named, out of time"), "ann", 30)
    tie(create("untimed"), "", None)
    tie(create("many quick answers"), "", 1, count=31)
    prefer_a(create("sure early", confidence=0.6), "")
    prefer_a(create("sure by default"), "")
    tie(create("one user at their limit", personal=True, max_answers=2), "ann", 1)

    study = create("a crowd")
    for name, count in {"ann": 4, "bo": 3, "cy": 4}.items():
        tie(study, name, 30, count)
    study.exclude("cy")

    study = create("personal", personal=True)
    tie(study, "ann", 30)
    prefer_a(study, "bo")
    tie(study, "cy", 30, count=1)

    tie(study := create("reopened by a limit"), "", 30)
    study.update(max_answers=50)
    tie(study := create("reopened by an item"), "", 30)
    study.add_items(["c"])

    tie(study := create("erased"), "bo", 30)
    tie(study, "ann", 30)
    study.erase("bo")


def main():
    target = Path(__file__).with_name(f"{version('prefbandit')}.sqlite")
    with (
        tempfile.TemporaryDirectory() as folder,
        running_server(f"{folder}/live.db") as server,
        connect(server.address, server.token) as service,
    ):
        fill(lambda title, **more: service.create_study(ITEMS, page=Page(title=title), **more))
        back_up(f"{folder}/live.db", target)
        ended = {
            study.title: {name: service.study(study.id).status(name).ended for name in NAMES}
            for study in service.studies()
        }
    with closing(sqlite3.connect(target)) as connection:
        connection.execute("VACUUM")
    target.with_suffix(".json").write_text(json.dumps(ended, indent=1) + "\n")


if __name__ == "__main__":
    main()
