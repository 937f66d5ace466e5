import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import prefbandit as pb
from prefbandit import cet, diffusion, report
from prefbandit.cet.model import Point

ITEMS = np.array(list("abcdef"))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.plot_text = set(), "", ""
        self.feed(html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            kind, data = dict(attributes)["src"].split(",")
            assert kind == "data:image/svg+xml;base64"
            self.plot_text += "".join(ElementTree.fromstring(base64.b64decode(data)).itertext())

    def handle_data(self, data):
        self.text += data


def crowd(honest=9, blind=3, each=40):
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(honest + blind), each)
    left, right = rng.permuted(np.tile(np.arange(6), (len(who), 1)), axis=1)[:, :2].T
    choices, seconds = diffusion.simulate(0.6 * (right - left) * (who < honest), 1.2, rng)
    return pd.DataFrame(
        {
            "respondent": [f"{'honest' if n < honest else 'blind'}{n}" for n in who],
            "left": ITEMS[left],
            "right": ITEMS[right],
            "choice": np.where(choices > 0, "left", "right"),
            "seconds": np.where(who < honest, 0.4 + seconds, rng.uniform(0.15, 0.4, len(who))),
        }
    )


def test_the_report_answers_its_three_questions():
    answers = crowd()
    groups = {name: name[:5] for name in answers["respondent"]}
    page = Page(report.render(answers, groups=groups))
    assert "Do times carry information here? Yes." in page.text
    assert (
        "3 of 12 respondents may have answered mostly without looking. They gave 25%" in page.text
    )
    assert re.search(r"with a first|a is first either way", page.text)
    assert "match them with a Jaccard index of 1.00" in page.text


def test_respondents_and_ranks_as_tables():
    answers = crowd()
    result = pb.fit(answers)
    people = report.respondent_table(answers, result)
    assert set(people.index[:3]) == {"blind9", "blind10", "blind11"}
    assert list(people["verdict"].isin(["blind", "doubtful"])) == [True] * 3 + [False] * 9
    opposite = pb.fit(answers.rename(columns={"left": "right", "right": "left"}))
    assert list(report.ranking_change(result, opposite)["gained"]) == [5, 3, 1, -1, -3, -5]


def test_the_check_of_times_has_uniform_p_values_when_times_say_nothing():
    answers, rng = crowd(4, 1, 20), np.random.default_rng(0)
    choices_only = pb.fit(answers, method=pb.Adaptive(use_times=False))
    own_times = answers.groupby("respondent")["seconds"]
    p_values = [
        report.check_times(
            answers.assign(seconds=own_times.transform(rng.permutation)), choices_only
        ).p_value
        for _ in range(40)
    ]
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.12)
    assert np.std(p_values) == pytest.approx(12**-0.5, abs=0.06)


def test_users_text_stays_text_in_the_page_and_its_plots():
    names = [
        "<script>alert(1)</script>",
        r"$\frac{$ or $5",
        "{{ 7*7 }}",
        "抹茶 🍵",
        "a\x01&b",
        "_x",
    ]
    answers = crowd(2, 0, 30).replace(dict(zip(ITEMS, names, strict=True)))
    answers["respondent"] = "<iframe>" + answers["respondent"]
    page = Page(report.render(answers, title="</title><video>", notes=["<object>"]))
    assert not page.tags & {"script", "iframe", "video", "object", "link"}
    for name in names:
        assert name in page.text
        assert name.replace("\x01", " ") in page.plot_text


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda t: t[:0], "nothing to report yet"),
        (lambda t: t.assign(choice="skip"), "0 choices, 0 ties and 60 skips"),
        (lambda t: t.assign(excluded=True), "60 excluded answers"),
        (lambda t: t[:1], "1 answer from 1 respondent"),
        (lambda t: t.drop(columns=["respondent", "seconds"]), "No usable times"),
        (lambda t: t.assign(seconds=1.0), "These answers don't show it"),
        (
            lambda t: t.assign(right=None, choice=np.where(t["left"] < "d", "yes", "no")),
            "Said yes",
        ),
        (
            lambda t: t.assign(
                seconds=[0, None, 1560, *t["seconds"][3:]],
                choice=[*t["choice"][:49], "tie", *["skip"] * 10],
            ),
            "2 choices had no time, or a time of 0. 1 choice took over 20 times",
        ),
    ],
)
def test_thin_or_odd_answers_still_give_a_truthful_page(change, says):
    page = Page(report.render(change(crowd(6, 0, 10))))
    assert says in page.text
    assert not re.search(r"\b(nan|inf|None)\b", page.text + page.plot_text)


def test_only_converged_models_show_estimates():
    answers, rng = crowd(6, 0, 10), np.random.default_rng(0)
    stuck = cet.sample(answers, "choice", sampler="paper", extra_chains=0, warmup=10, draws=10)
    shapes = [(6,), (5,), (5,), (5, 6)]
    values = Point(*(rng.uniform(0.5, 1, (2, 300, *shape)) for shape in shapes))
    mixed = cet.Draws(stuck.polls, "choice_engagement_time", "yes", None, values, 0)
    page = Page(report.render(answers, models=[stuck, mixed]))
    assert "The choice model did not converge" in page.text
    assert f"{cet.Fit(mixed).deviance.dic:,.0f}" in page.text
    assert "choice engagement time model" in page.plot_text
    assert "choice model" not in page.plot_text
