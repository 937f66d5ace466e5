"""Common random numbers: a person who gives every method the same answers."""

from dataclasses import replace

from prefbandit.settings import Choice
from prefbandit.simulation import BLIND, Person
from prefbandit.study.values import Query
from prefbandit_bench.tasks import seeded, study_seed

_OTHER_SIDE: dict[Choice, Choice] = {"left": "right", "right": "left"}


class PairedPerson:
    """Their nth answer to a question is the same, whatever else they were asked before it.

    Each question has a random stream of its own, so answers are as independent as a `Person`'s.
    """

    def __init__(self, person: Person) -> None:
        self.name = person.name
        self._person, self._seed = person, study_seed(person.rng)
        self._by_question: dict[tuple[str, ...], Person] = {}

    def answer(self, query: Query) -> tuple[Choice, float]:
        question = tuple(sorted(filter(None, (query.left, query.right))))
        if question not in self._by_question:
            self._by_question[question] = replace(self._person, rng=seeded(self._seed, *question))
        person = self._by_question[question]
        # The blind choose a side; everyone else chooses an item, on whichever side it is.
        if query.left == question[0] or person.kind in BLIND:
            return person.answer(query)
        choice, seconds = person.answer(replace(query, left=question[0], right=question[1]))
        return _OTHER_SIDE[choice], seconds
