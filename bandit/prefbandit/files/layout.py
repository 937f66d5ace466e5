"""Which columns of a file hold its answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace

from prefbandit import checks
from prefbandit.errors import InvalidInput
from prefbandit.files.cells import name_key, value_key
from prefbandit.files.spelling import Lookalikes
from prefbandit.settings import CHOICES

CHOICE_WORDS = tuple(dict.fromkeys(CHOICES["pair"] + CHOICES["yes_no"]))


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Names of columns. One that is left as None goes by its field's name, if the file has it."""

    left: str | None = None
    right: str | None = None
    choice: str | None = None
    winner: str | None = None
    """The chosen item, in place of `choice`: beside `loser`, or beside `left` and `right`."""
    loser: str | None = None
    seconds: str | None = None
    milliseconds: str | None = None
    respondent: str | None = None
    left_features: tuple[str, ...] = ()
    """In place of `left`, where an item is nothing but its features."""
    right_features: tuple[str, ...] = ()
    codes: Mapping[str, str] = field(default_factory=dict)
    """What the values of `choice` mean, such as {"1": "left", "2": "right"}."""
    where: Mapping[str, str] = field(default_factory=dict)
    """Only rows with these values are read."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """For a column of item ids, the column with the names to show instead."""
    other_rows: bool = False
    """Whether rows that name no item are other screens of an experiment, rather than mistakes."""
    skip_bad_rows: bool = False
    """Name bad rows in the notes and go on, instead of refusing the file."""
    lookalikes: Lookalikes | None = None
    """Whether ids such as `Tea` and `tea` are one ("merge") or two ("keep")."""
    preset: str | None = None
    """A key of `PRESETS`, which fills in whatever is not named here."""

    def __post_init__(self) -> None:
        for meaning in self.codes.values():
            checks.check_option("the meaning of a code", meaning, CHOICE_WORDS)
        for one, other in _RIVALS:
            if getattr(self, one) and getattr(self, other):
                raise InvalidInput(f"give {option(one)} or {option(other)}, not both")
        if self.right_features and len(self.right_features) != len(self.left_features):
            raise InvalidInput("--left-features and --right-features must name as many columns")
        if self.lookalikes is not None:
            checks.check_option("lookalikes", self.lookalikes, ("merge", "keep"))
        if self.preset is not None:
            checks.check_option("preset", self.preset, tuple(PRESETS))

    def candidates(self) -> list["Layout"]:
        """The full layouts that this one may stand for, likeliest first."""
        if self.preset is not None:
            return [self._over(PRESETS[self.preset])]
        if self.winner or self.loser:
            sided = self.left or self.right
            return [self._over(base) for base in ([_SIDED] if sided else [_SIDED, _RANKED])]
        if self.left or self.right or self.choice or self.left_features or self.codes:
            return [self._over(_PLAIN)]
        return [self._over(base) for base in _RECOGNISED]

    def required(self) -> set[str]:
        """The `name_key` of every column that a file must have."""
        named = [getattr(self, role) for role in _ROLES]
        listed = (*self.left_features, *self.right_features, *self.where, *self.labels.values())
        return {name_key(name) for name in (*named, *listed) if name}

    def within(self, where: Mapping[str, str]) -> "Layout":
        """With these conditions too, but for the columns on which it has its own."""
        own = set(map(name_key, self.where))
        more = {name: value for name, value in where.items() if name_key(name) not in own}
        return replace(self, where={**more, **self.where})

    def _over(self, base: "Layout") -> "Layout":
        given = {f.name: value for f in fields(self) if (value := getattr(self, f.name))}
        displaced = {
            loses: getattr(Layout(), loses)
            for pair in _RIVALS
            for wins, loses in (pair, pair[::-1])
            if wins in given
        }
        codes = {value_key(code): word for code, word in {**base.codes, **self.codes}.items()}
        merged = {"codes": codes, "where": self.within(base.where).where, "preset": None}
        return replace(base, **{**displaced, **given, **merged})


def option(role: str) -> str:
    return f"--{role.replace('_', '-')}"


_ROLES = ("left", "right", "choice", "winner", "loser", "seconds", "milliseconds", "respondent")
_RIVALS = (
    ("seconds", "milliseconds"),
    ("choice", "winner"),
    ("choice", "loser"),
    ("left", "loser"),
    ("right", "loser"),
    ("left", "left_features"),
    ("right", "right_features"),
    ("winner", "left_features"),
)

PRESETS = {
    "allourideas": Layout(
        left="Left Choice ID",
        right="Right Choice ID",
        winner="Winner ID",
        seconds="Response Time (s)",
        respondent="Session ID",
        where={"Valid": "TRUE"},
        labels={"Winner ID": "Winner Text", "Loser ID": "Loser Text"},
        lookalikes="keep",
    ),
    # A trial that timed out has the response "null" in a CSV file, and none in a JSON file.
    "jspsych": Layout(
        left="left",
        choice="response",
        milliseconds="rt",
        codes={"arrowleft": "left", "arrowright": "right", "null": "skip", "": "skip"},
        other_rows=True,
    ),
    # A trial that timed out has the key "None" on the desktop, and none online.
    "psychopy": Layout(
        left="left",
        choice="key_resp.keys",
        seconds="key_resp.rt",
        respondent="participant",
        codes={"none": "skip", "": "skip"},
        other_rows=True,
    ),
}

_PLAIN = Layout(left="left", choice="choice")
_SIDED = Layout(left="left", right="right", winner="winner")
_RANKED = Layout(winner="winner", loser="loser")
_RECOGNISED = (
    _PLAIN,
    _SIDED,
    _RANKED,
    Layout(winner="chosen_item", loser="rejected_item", lookalikes="keep"),
    Layout(winner="chosen", loser="rejected"),
    PRESETS["allourideas"],
)
