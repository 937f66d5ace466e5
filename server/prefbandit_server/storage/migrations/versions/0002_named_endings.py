"""Logged endings get a name, and those of the old limit of 60 s for each item are logged.

The rules of both releases are spelled out here, so that no later change to the engine alters what
this does.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_OLD_SECONDS_PER_ITEM = 60.0
_UNTIMED_CHARGE_SECONDS = 2.0

_studies = sa.table("studies", *map(sa.column, ("id", "position", "item_count", "ended")))
_entries = sa.table(
    "entries", *map(sa.column, ("study_id", "position", "kind", "respondent", "body"))
)


def upgrade() -> None:
    connection = op.get_bind()
    settled = sa.update(_entries).where(_entries.c.kind == "settled")
    connection.execute(settled.values(body=_body("confidence")))
    for study in connection.execute(sa.select(_studies)).all():
        log = _Log(study.item_count)
        for kind, respondent, body in connection.execute(
            sa.select(_entries.c.kind, _entries.c.respondent, _entries.c.body)
            .where(_entries.c.study_id == study.id)
            .order_by(_entries.c.position)
        ):
            log.read(kind, respondent, body)
        entry = {"study_id": study.id, "kind": "settled", "body": _body("respondent_seconds")}
        added = [
            entry | {"position": position, "respondent": respondent}
            for position, respondent in enumerate(log.out_of_time(), study.position + 1)
        ]
        if added:
            connection.execute(sa.insert(_entries), added)
        summary = {"position": study.position + len(added), "ended": log.ending(study.ended)}
        connection.execute(sa.update(_studies).where(_studies.c.id == study.id).values(summary))


def _body(ending: str) -> str:
    return json.dumps({"ending": ending}, separators=(",", ":"))


class _Log:
    """As much of a study as decides who has ended."""

    def __init__(self, items: int) -> None:
        self._items = items
        self._charged: dict[str, float] = defaultdict(float)
        """By everyone who was asked."""
        self._answers: Counter[str] = Counter()
        self._choosers: set[str] = set()
        self._excluded: set[str] = set()
        self._settled: set[str] = set()

    def read(self, kind: str, respondent: str, text: str) -> None:
        if kind == "asked":
            self._charged.setdefault(respondent, 0.0)
            return
        body = json.loads(text)
        if kind == "created":
            self._personal, self._limits = body["personal"], body["limits"]
            self._adaptive = body["method"] == "adaptive"
            self._pairs = body["form"] == "pair"
        elif kind == "answered":
            charge = body["seconds"] or _UNTIMED_CHARGE_SECONDS
            self._charged[respondent] = round(self._charged[respondent] + charge, 9)
            self._answers[respondent] += 1
            if body["choice"] != "skip":
                self._choosers.add(respondent)
        elif kind == "exclusion_changed":
            (self._excluded.add if body["excluded"] else self._excluded.discard)(respondent)
        elif kind == "settled":
            self._settled.add(respondent)
        elif kind == "limits_changed":
            self._limits = body
            self._settled.clear()
        elif kind == "items_added":
            self._settled.clear()

    def out_of_time(self) -> Iterator[str]:
        return filter(self._is_out_of_time, self._charged)

    def ending(self, stored: str | None) -> str | None:
        """The study's, which is now its respondent's wherever it has just one."""
        counted = self._charged.keys() - self._excluded
        if "" in self._charged and self._choosers - self._excluded <= {""}:
            name = ""
        elif len(counted) == 1:
            name = counted.pop()
        else:
            return stored
        if name in self._excluded:
            return "excluded"
        return stored or self._own_ending(name)

    def _own_ending(self, name: str) -> str | None:
        if name in self._settled:
            return "confidence"
        if self._is_out_of_time(name):
            return "respondent_seconds"
        answers, limits = self._answers[name], self._limits
        if self._has_defaults():
            items = self._items
            questions = items * (items - 1) // 2 if self._pairs else items
            return "respondent_answers" if answers >= min(20 + 5 * items, 6 * questions) else None
        if self._personal and answers >= (limits["max_answers"] or float("inf")):
            return "max_answers"
        # GSE may finish its plan just short of the budget. The study's next change records that.
        budget = limits["budget_seconds"] or float("inf")
        if self._personal and self._adaptive and self._charged[name] >= budget:
            return "budget_seconds"
        return None

    def _has_defaults(self) -> bool:
        named = ("budget_seconds", "max_answers", "confidence")
        return bool(self._adaptive) and all(self._limits[name] is None for name in named)

    def _is_out_of_time(self, name: str) -> bool:
        spent = self._charged[name] >= _OLD_SECONDS_PER_ITEM * self._items
        return spent and self._has_defaults() and name not in self._settled
