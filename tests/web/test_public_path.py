"""A public URL with a path, behind a proxy that strips it or one that doesn't."""

import pytest
from playwright.sync_api import expect

from prefbandit_client import connect
from prefbandit_server.run import running_server
from support.ports import free_port
from support.process import get
from web.browsing import expect_heading, pictures, press, start


def test_both_links_work_with_no_proxy(visit):
    port = free_port()
    settings = {"http_port": port, "public_url": f"http://127.0.0.1:{port}/our/caf%C3%A9/"}
    with running_server(workers=1, **settings) as server:
        study = connect(server.address, server.token).create_study(pictures(), max_answers=1)
        page = start(visit(study.respondent_url))
        press(page)
        expect_heading(page, "Thank you")
        assert study.status().answers == 1
        results = visit(study.results_url)
        expect(results.get_by_text(study.result().best).first).to_be_visible()


@pytest.mark.parametrize("prefix", ["/polls", "/answer", "/static", "/studies", "/{x}"])
def test_each_path_is_served_with_and_without_the_prefix(prefix):
    statuses = {
        "/": 200,
        "/answer": 200,
        "/static/answer.js": 200,
        "/studies/0123456789abcdef/answers.csv": 401,
        "/nothing": 404,
    }
    with running_server(public_url=f"https://example.org{prefix}") as server:
        for start_of_path in ("", prefix):
            found = {path: get(server.http_url, start_of_path + path)[0] for path in statuses}
            assert found == statuses
        assert get(server.http_url, f"{prefix}/metrics")[0] == 404
