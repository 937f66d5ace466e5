import re

import pytest

from prefbandit import report
from support.reports import crowd

# The least font size in a plot, in the page's pixels.
SMALLEST_TEXT = """image => {
    const svg = atob(image.src.split(",")[1]);
    const sizes = [...svg.matchAll(/font(?:-size)?: [^;]*?([\\d.]+)px/g)].map(found => +found[1]);
    return sizes.length && Math.min(...sizes) * image.width / svg.match(/viewBox="0 0 (\\S+)/)[1];
}"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    answers = crowd(14, 0, 12).replace({"a": "a very long name for an item " * 4})
    path.write_text(report.render(answers), encoding="utf-8")
    return path.as_uri()


def test_a_phone_can_read_the_plots_and_a_printer_gets_whole_tables(visit, url):
    page = visit(url, viewport={"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert min(image.evaluate(SMALLEST_TEXT) for image in page.locator("img").all()) >= 9

    people = page.locator("tr:visible", has_text=re.compile("honest"))
    assert people.count() == 12
    page.emulate_media(media="print")
    assert people.count() == 14
    page.emulate_media(media="screen")
    page.get_by_label("Show 2 more rows").check()
    assert people.count() == 14
