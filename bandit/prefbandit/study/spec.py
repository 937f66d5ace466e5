"""What a study is made from. With its log, this is all that there is to store of one."""

from dataclasses import dataclass

import numpy as np

from prefbandit import checks
from prefbandit.adaptive import Adaptive
from prefbandit.errors import InvalidInput
from prefbandit.method import Method
from prefbandit.settings import CHOICES, Form, Limits, Top
from prefbandit.study.items import Catalog
from prefbandit.study.numbering import Numbering

DEFAULT_METHOD = Adaptive()


@dataclass(frozen=True, eq=False)
class Spec:
    """The arguments of `Study`, which documents them. Making one checks them, alone and together.

    A new setting is a field here and an argument of `Study` and of the client's `create_study`.
    The proto's mapping and the server's codec spell it out, since their forms must not drift.
    """

    catalog: Catalog
    form: Form
    top: Top
    personal: bool
    limits: Limits
    """As given, without the method's defaults."""
    method: Method
    seed: int

    def __post_init__(self) -> None:
        checks.check_option("form", self.form, tuple(CHOICES))
        if not isinstance(self.personal, bool | np.bool_):
            raise InvalidInput(f"personal must be True or False, not {self.personal!r}")
        if not isinstance(self.method, Method):
            raise InvalidInput(f"method must be pb.Adaptive() or pb.GSE(), not {self.method!r}")
        seed = checks.check_count("seed", self.seed, 0, checks.MAX_SEED)
        brief = Numbering(self.catalog, self.form, self.top).brief
        self.method.limits_for(brief, self.limits)
        plain = {"personal": bool(self.personal), "seed": seed, "top": brief.top}
        for field, value in plain.items():
            object.__setattr__(self, field, value)
