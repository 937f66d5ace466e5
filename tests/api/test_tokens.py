import stat

import pytest

from prefbandit_api import tokens


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.setenv(tokens.FOLDER_VARIABLE, str(tmp_path / "config"))


def test_the_token_is_made_once_and_only_its_owner_can_read_it():
    token = tokens.saved_token()
    assert len(token) > 40
    assert tokens.saved_token() == token
    with tokens.announced("127.0.0.1", 1, token):
        files = [path for path in tokens.token_path().parent.rglob("*") if path.is_file()]
        holders = [path for path in files if token in path.read_text()]
        assert [stat.S_IMODE(path.stat().st_mode) for path in holders] == [0o600, 0o600]


def test_it_is_found_only_at_the_announced_address_and_only_meanwhile():
    assert tokens.find_local("127.0.0.1", 1) is None
    with tokens.announced("0.0.0.0", 1, "token"):
        assert tokens.find_local("localhost", 1) == ("127.0.0.1", "token")
        for host, port in [("127.0.0.1", 2), ("127.0.0.2", 1), ("::1", 1), ("example.org", 1)]:
            assert tokens.find_local(host, port) is None
    assert tokens.find_local("127.0.0.1", 1) is None
