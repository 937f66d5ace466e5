"""Methods by name."""

import subprocess
import sys

import numpy as np
import pytest

import prefbandit as pb
from support import plugins

ITEMS = ["tea", "coffee", "cocoa"]


def test_an_installed_method_is_known_by_name_and_comes_back_from_a_file(installed, tmp_path):
    assert pb.method_names()[:2] == ["adaptive", "gse"]
    assert "thompson" in pb.method_names()
    assert pb.Study(ITEMS, method="thompson").method == plugins.example().Thompson()
    study = pb.Study(ITEMS, method=pb.method_named("thompson", prior=np.int64(2)))
    assert repr(study.method) == "Thompson(prior=2.0)"
    study.tell(study.ask(), "left")
    study.save(tmp_path / "saved")
    loaded = pb.load(tmp_path / "saved")
    assert (loaded.method, loaded.ask()) == (study.method, study.ask())


@pytest.mark.parametrize("name", ["thompson", "os:system", "prefbandit.gse:GSE", ""])
def test_any_other_name_is_refused_with_the_list(site, name):
    with pytest.raises(pb.Unsupported, match=r"not installed; .* are adaptive, gse, random"):
        pb.Study(ITEMS, method=name)


def test_a_file_needs_its_method_and_a_method_its_name(site, tmp_path):
    source = "import prefbandit as pb\nclass Mine(pb.GSE): pass"
    plugins.install(site, "mine", source, "mine = mine:Mine")
    pb.Study(ITEMS, method="mine").save(tmp_path / "saved")
    (site / "mine-1.0.dist-info/entry_points.txt").unlink()
    with pytest.raises(pb.Unsupported, match=r"Thompson has no name.*prefbandit\.methods"):
        pb.Study(ITEMS, method=plugins.example().Thompson()).save(tmp_path / "other")
    with pytest.raises(pb.Unsupported, match="'mine' is not installed"):
        pb.load(tmp_path / "saved")


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"priors": 2}, "no parameter 'priors'; it has prior"),
        ({"prior": "2"}, "prior must be a finite number"),
        ({"prior": float("nan")}, "prior must be a finite number"),
        ({"prior": {1, 2}}, "prior must be a number, a string"),
        ({"prior": [0] * 30_000}, "past the limit"),
    ],
)
def test_bad_parameters_are_named(installed, parameters, cause):
    with pytest.raises(pb.InvalidInput, match=cause):
        pb.method_named("thompson", **parameters)


def test_broken_packages_harm_only_themselves(installed, site):
    plugins.install(site, "raises", "1 / 0", "raises = raises:Method")
    plugins.install(site, "exits", "raise SystemExit", "exits = exits:Method")
    plugins.install(site, "other", "", "other = os:getcwd", "twice = other:A", "gse = other:B")
    plugins.install(site, "again", "", "twice = again:A")
    plugins.install(site, "damaged", "", "no equals sign")
    with pytest.warns(UserWarning, match="damaged|ignored") as warned:
        pb.method_names()
    assert sorted(str(warning.message)[:32] for warning in warned) == [
        "other registers the method 'gse'",
        "the entry points of damaged are ",
    ]
    for name, cause in {
        "raises": "of raises can't be loaded: ZeroDivisionError",
        "exits": "SystemExit",
        "other": "no subclass of pb.Method",
        "twice": "registered by again and other",
    }.items():
        with pytest.raises(pb.Unsupported, match=cause):
            pb.method_named(name)
    assert pb.method_named("gse") == pb.GSE()
    assert pb.method_named("thompson").prior == 1


def test_built_in_names_read_no_metadata(monkeypatch, site, tmp_path):
    monkeypatch.delattr("importlib.metadata.distributions")
    pb.Study(ITEMS, method="gse").save(tmp_path / "saved")
    assert pb.load(tmp_path / "saved").method == pb.GSE()
    code = "import sys, prefbandit; sys.exit('importlib.metadata' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


PLAIN_CLASSES = """
from prefbandit_thompson import Thompson

class Slotted(Thompson):
    __slots__ = ("boost",)
    def __init__(self, boost=1.0):
        object.__setattr__(self, "boost", boost)
        object.__setattr__(self, "derived", object())

class Doubling(Thompson):
    def __init__(self, prior=1.0):
        super().__init__(2 * prior)

class Forgetful(Thompson):
    def __init__(self, strength=1.0):
        super().__init__(strength)
"""


def test_a_plain_class_comes_back_as_it_was_or_is_not_stored(installed, site, tmp_path):
    names = ("Slotted", "Doubling", "Forgetful")
    plugins.install(site, "plain", PLAIN_CLASSES, *(f"{name} = plain:{name}" for name in names))
    pb.Study(["a", "b"], method=pb.method_named("Slotted", boost=3)).save(tmp_path / "saved")
    assert pb.load(tmp_path / "saved").method.boost == 3
    for name, cause in {"Doubling": "'prior' unchanged", "Forgetful": "as self.strength"}.items():
        with pytest.raises(pb.Unsupported, match=cause):
            pb.Study(["a", "b"], method=name).save(tmp_path / "refused")
