import pandas as pd
import pytest

import prefbandit as pb
from support.products import answers, products


def test_a_study_gives_back_its_words(make):
    study = make(list(products().index), products())
    pd.testing.assert_frame_equal(study.features, products().rename_axis("item"))
    study.tell(study.ask(), "left", 1.0)
    assert list(study.result().weights.index) == ["price"]


def test_levels_may_be_new_in_score_add_and_update(create, tmp_path):
    study = create(list(products().index), products(), max_answers=100)
    study.record(answers())
    scores = study.score(pd.DataFrame({"price": 3.0, "brand": ["acme", "bolt", "dune", "crux"]}))
    acme, bolt, dune, crux = scores["utility"]
    widths = scores["high"] - scores["low"]
    assert acme > max(bolt, dune)
    assert min(bolt, dune) > crux
    assert widths[2] > 1.5 * widths[1]

    study.add_items(["new"], pd.DataFrame({"brand": ["dune"], "price": [2.5]}, ["new"]))
    study.update_items(["crux-2"], pd.DataFrame({"brand": ["echo"]}, ["crux-2"]))
    assert study.features.loc[["new", "crux-2", "crux-3"]].to_numpy().tolist() == [
        ["dune", 2.5],
        ["echo", 2.0],
        ["crux", 3.0],
    ]
    study.save(tmp_path / "saved")
    loaded = pb.load(tmp_path / "saved")
    pd.testing.assert_frame_equal(loaded.features, study.features)
    assert loaded.result().to_dict() == study.result().to_dict()

    with pytest.raises(pb.InvalidInput, match=r"'price' is a number in this study.*'free'"):
        study.update_items(["new"], pd.DataFrame({"price": ["free"]}, ["new"]))


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([*range(8), "n/a"], "item 'crux-4' has 'n/a'"),
        ([*map(str, range(8)), "3,5o"], "item 'crux-4' has '3,5o'"),
        (list("123456789"), "its numbers are stored as"),
        (["red", "blue"] * 4 + [None], "of item 'crux-4' is empty"),
        (["https://example.com/a"] * 9, "links"),
        ([f"SKU-{n}" for n in range(9)], "hardly any two items share a value"),
    ],
)
def test_what_is_no_category_is_refused(create, column, cause):
    with pytest.raises(pb.InvalidInput, match=cause):
        create(list(products().index), products().assign(more=column))


def test_numbers_can_be_declared_a_category(create):
    study = create(list(products().index), products().astype({"price": "category"}))
    study.add_items(["new"], pd.DataFrame({"brand": ["acme"], "price": [3.0]}, ["new"]))
    assert sorted(set(study.features["price"])) == ["2", "3", "4"]


def test_effects_prices_and_shares(create):
    study = create(list(products().index), products(), max_answers=100)
    study.record(answers())
    result, twin = study.result(), pb.fit(study.answers(), products())
    effects = result.effects
    assert list(effects.index) == [("brand", b) for b in ("acme", "bolt", "crux")] + [("price", "")]
    assert effects.loc["brand", "effect"].sum() == pytest.approx(0, abs=1e-9)
    assert effects.loc[("price", ""), "effect"] == result.weights["price"] < 0
    pd.testing.assert_frame_equal(effects, twin.effects)
    worth = result.willingness_to_pay("price")
    assert 0 < worth.loc[("brand", "acme"), "low"] < 1.5 < worth.loc[("brand", "acme"), "high"]
    pd.testing.assert_frame_equal(worth, twin.willingness_to_pay("price"))
    market = ["crux-2", "acme-4", "bolt-3"]
    assert list(result.shares(market).index) == market
    pd.testing.assert_frame_equal(result.shares(market), twin.shares(market))

    with pytest.raises(pb.InvalidInput, match="'brand' is a category"):
        result.willingness_to_pay("brand")
    with pytest.raises(pb.NotFound, match="no feature 'cost'"):
        result.willingness_to_pay("cost")
    with pytest.raises(pb.NotFound, match="'gin'"):
        result.shares(["acme-2", "gin"])


def test_effects_that_the_items_confound_are_unbounded(create):
    table = products().assign(tax=products()["price"] / 5)
    result = create(list(table.index), table).result()
    assert list(result.effects["high"] == float("inf")) == [False] * 3 + [True] * 2
    assert any("'price', 'tax'" in note for note in result.notes)
    assert result.to_dict()["effects"][-1]["low"] is None
    assert "can't be told yet" in result.price_note("price")


def test_gse_has_effects_without_intervals(gse):
    study = gse(list(products().index), products())
    study.tell(study.ask(), "left", 1.0)
    result = study.result()
    assert result.effects["effect"].notna().all()
    assert result.willingness_to_pay("price")["low"].isna().all()
    with pytest.raises(pb.Unsupported, match="shares"):
        result.shares(["acme-2", "bolt-2"])
