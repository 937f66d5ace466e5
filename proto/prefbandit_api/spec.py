"""The checked arguments of a study, which cross the wire and are stored."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass

from prefbandit import Limits, Study
from prefbandit.method import Method, Runner, run_here
from prefbandit.settings import Form, Top
from prefbandit.study.items import Catalog


@dataclass(frozen=True, eq=False)
class Spec:
    catalog: Catalog
    form: Form
    top: Top
    personal: bool
    limits: Limits
    """As given, without the method's defaults."""
    method: Method
    seed: int

    @classmethod
    def of(cls, study: Study, limits: Limits) -> "Spec":
        """The arguments of a study that has just been made with these limits."""
        catalog = Catalog.of(study.items, study.features)
        return cls(catalog, study.form, study.top, study.personal, limits, study.method, study.seed)

    def start(self, clock: Callable[[], float] = time.time, runner: Runner = run_here) -> Study:
        return Study(
            self.catalog.items,
            self.catalog.feature_table(),
            form=self.form,
            top=self.top,
            personal=self.personal,
            method=self.method,
            seed=self.seed,
            clock=clock,
            runner=runner,
            **asdict(self.limits),
        )
