from pathlib import Path

import pytest

from prefbandit_client import connect
from support.command import run
from support.products import answers, products


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    products().rename_axis("item").assign(notes="x").to_csv("products.csv")
    answers().to_csv("answers.csv", index=False)


def test_fit_gives_effects_prices_shares_and_a_plot():
    command = ["fit", "answers.csv", "--features", "products.csv", "--price", "price"]
    command += ["--share", "acme-3", "--share", "bolt-2"]
    code, out, err = run(*command, "--plot-effects", "effects.svg")
    assert code == 0
    assert "the category 'brand'" in err
    assert "Willingness to pay, in units of price" in out
    assert "crux" in Path("effects.svg").read_text()
    found = run(*command, "--json").json()
    effects, worth = found["effects"], found["willingness_to_pay"]
    assert worth[0]["effect"] == pytest.approx(-effects[0]["effect"] / found["weights"]["price"])
    assert sum(row["share"] for row in found["shares"]) == pytest.approx(1)


def test_a_price_of_which_people_want_more_is_pointed_out():
    command = ["fit", "answers.csv", "--price", "price", "--features"]
    products().rename_axis("item").eval("price = -price").to_csv("reversed.csv")
    assert "People prefer a higher price" in run(*command, "reversed.csv").out
    assert "People prefer a higher price" not in run(*command, "products.csv").out
    assert "a higher price" in run(*command, "reversed.csv", "--json").json()["price_note"]
    assert run(*command, "products.csv", "--json").json()["price_note"] is None


def test_later_files_are_read_by_the_studys_categories(server, monkeypatch):
    monkeypatch.setenv("PREFBANDIT_SERVER", server.address)
    monkeypatch.setenv("PREFBANDIT_TOKEN", server.token)
    made = run("study", "create", "products.csv", "--json").json()
    assert made["features"] == ["brand", "price"]
    Path("more.csv").write_text("item,brand,price,colour\nx,dune,2,red\ny,acme,5,red\nz,acme,6,tan")
    Path("change.csv").write_text("item,brand\nx,echo\n")
    assert run("study", "add-items", made["id"], "more.csv").code == 0
    assert run("study", "update-items", made["id"], "change.csv").code == 0
    assert len(run("study", "score", made["id"], "more.csv", "--json").json()) == 3
    with connect() as service:
        assert service.study(made["id"]).features.loc["x"].tolist() == ["echo", 2]
    shown = run("study", "show", made["id"], "--price", "price").out
    assert "with the features 'brand', 'price'" in shown
    assert "the effect of price itself may be zero" in shown
