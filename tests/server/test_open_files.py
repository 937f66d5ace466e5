import http.client
import sys
from contextlib import ExitStack, closing

import pytest

resource = pytest.importorskip("resource")

CONNECTIONS = 1_200


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have other limits")
def test_a_soft_limit_of_1024_open_files_turns_no_browser_away(serve, db):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        resource.setrlimit(resource.RLIMIT_NOFILE, (1_024, hard))
        server = serve("--workers", 1, db=db)
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
        for _ in range(CONNECTIONS):
            browser = http.client.HTTPConnection("127.0.0.1", server.http_port, timeout=20)
            stack.enter_context(closing(browser)).request("GET", "/answer")
            response = browser.getresponse()
            assert (response.status, response.read()[:9]) == (200, b"<!doctype")
        assert server.is_healthy()
