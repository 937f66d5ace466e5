import pytest
from playwright.sync_api import expect

import prefbandit as pb
from prefbandit import files
from web.browsing import MARKUP, check_accessible, expect_heading, pictures


def answer(study, respondent, count, prefer=min):
    """Always chooses the id that sorts first, or with `max`, last."""
    query = study.ask(respondent)
    for number in range(count):
        choice = "left" if query.left == prefer(query.left, query.right) else "right"
        query = study.tell_and_ask(query, choice, 0.8 + number % 5 / 4)


def region(page, name):
    return page.get_by_role("region", name=name)


def rows(page, name):
    return region(page, name).locator("tbody tr")


def test_it_follows_a_study_from_before_the_first_answer(create, visit):
    study = create(pictures(), max_answers=24, page={"title": "Colours"})
    page = visit(study.results_url)
    expect_heading(page, "Colours")
    expect_heading(page, "No answers yet")
    expect(page.get_by_text("Live", exact=True)).to_be_visible()
    expect(region(page, "Summary")).not_to_contain_text("%")
    check_accessible(page)

    answer(study, "ann", 12)
    expect_heading(page, "blue")
    expect(region(page, "Summary")).to_contain_text("their taste alone")

    answer(study, "bob", 12)
    expect(page.get_by_text("Ended: answer limit reached")).to_be_visible()
    expect(page.locator("dd").first).to_have_text("24")
    result = study.result()
    chance = ">99%" if result.confidence > 0.99 else f"{result.confidence:.0%}"
    expect(region(page, "Summary")).to_contain_text(f"{chance} chance that this is the best")
    expect(region(page, "Summary")).to_contain_text("the crowd that these 2 respondents come from")
    expect(rows(page, "Ranking").locator(".label")).to_have_text(list(result.ranking.index))
    best = result.ranking.iloc[0]
    interval = f"95% interval {best.low:+.2f} to {best.high:+.2f}".replace("-", "−")
    expect(rows(page, "Ranking").first.get_by_role("img", name=interval)).to_be_visible()
    expect(rows(page, "Ranking").locator("img").last).to_have_js_property("naturalWidth", 256)
    expect(page.get_by_role("img", name=f"Confidence is {chance} after")).to_be_visible()
    bars = region(page, "Response times").locator("rect title").all_text_contents()
    assert sum(int(bar.split()[-2]) for bar in bars) == 24
    expect(rows(page, "Respondents").get_by_role("img")).to_have_count(2)
    check_accessible(page)

    study.exclude("bob")
    expect(rows(page, "Respondents").filter(has_text="bob")).to_contain_text("Excluded")
    study.replace_token("results")
    expect_heading(page, "This link no longer works")


def test_markup_stays_text_on_the_page_and_in_the_csv(create, visit):
    study = create([MARKUP, "=1+1 é" + "w" * 200], page={"title": MARKUP})
    answer(study, MARKUP, 4)
    page = visit(study.results_url, phone=True, color_scheme="dark")
    expect(page.get_by_role("heading", name=MARKUP)).to_have_count(2)
    expect(rows(page, "Respondents")).to_contain_text(MARKUP)
    expect(page.locator("img, b")).to_have_count(0)
    check_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").tap()
    assert download.value.path().read_bytes() == files.answers_csv(study.answers()).encode()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"top": 2}, "chance that these are the best 2"),
        ({"top": "all"}, "of pairs are expected to be in the right order"),
        ({"method": pb.GSE(solver="fast")}, "can’t say how sure it is"),
    ],
)
def test_the_words_suit_the_goal_and_the_method(create, visit, settings, words):
    study = create(budget_seconds=1000, **settings)
    answer(study, "", 6)
    expect(region(visit(study.results_url), "Summary")).to_contain_text(words)


@pytest.mark.parametrize(("choice", "reason"), [("skip", "skipped"), ("tie", "no item apart")])
def test_skips_or_ties_alone_name_no_leader(create, visit, choice, reason):
    study = create()
    study.tell(study.ask(), choice)
    page = visit(study.results_url)
    expect_heading(page, "No leader yet")
    expect(page.get_by_role("list", name="Notes")).to_contain_text(reason)
    check_accessible(page)


def test_it_names_the_contenders_and_how_many_more_must_answer(create, visit):
    study = create(["a", "b", "c"])
    answer(study, "ann", 1)
    answer(study, "bob", 1)
    result = study.result()
    summary = region(visit(study.results_url), "Summary")
    expect(summary).to_contain_text(f"Still in contention: {', '.join(result.contenders[1:])}.")
    expect(summary).to_contain_text(f"win {result.lead.win_rate:.0%} of duels")
    expect(summary).to_contain_text("It takes 8 more respondents")


@pytest.mark.parametrize("method", [pb.Adaptive(), pb.GSE(solver="fast")], ids=["adaptive", "gse"])
def test_a_personal_study_shows_each_persons_result(create, visit, method):
    study = create(["a", "z"], personal=True, budget_seconds=1000, method=method)
    answer(study, "ann", 6, prefer=min)
    answer(study, "bob", 6, prefer=max)
    page = visit(study.results_url)
    for name, best in (("bob", "z"), ("ann", "a")):
        page.get_by_label("Result for").select_option(name)
        expect(region(page, "Summary")).to_contain_text(f"the taste of {name} alone")
        expect_heading(page, best)
    expect(rows(page, "Respondents")).to_have_count(2)


def test_a_thousand_items_are_paged_and_searched(create, visit):
    study = create([f"idea {number:04}" for number in range(1001)])
    answer(study, "", 2)
    ranking = list(study.result().ranking.index)
    page = visit(study.results_url)
    labels = rows(page, "Ranking").locator(".label")
    expect(labels).to_have_text(ranking[:20])
    page.get_by_role("button", name="Next").click()
    expect(labels).to_have_text(ranking[20:40])
    page.get_by_label("Find an item").fill("IDEA 1000")
    expect(labels).to_have_text(["idea 1000"])
    expect(rows(page, "Ranking").locator(".rank")).to_have_text(
        f"{ranking.index('idea 1000') + 1:,}"
    )

    answer(study, "", 1)
    expect(page.locator("dd").first).to_have_text("3")
    expect(page.get_by_label("Find an item")).to_be_focused()
    expect(labels).to_have_text(["idea 1000"])
