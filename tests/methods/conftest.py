import pytest

from prefbandit import registry
from support import plugins


@pytest.fixture(scope="session")
def example_site(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    plugins.install_example(site)
    return site


@pytest.fixture
def site(tmp_path, monkeypatch):
    """An empty folder of packages on this process's path, as if the process were new."""
    (folder := tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(folder)
    registry._registered.cache_clear()
    yield folder
    registry._registered.cache_clear()
    registry._name_of.cache_clear()


@pytest.fixture
def installed(example_site, site, monkeypatch):
    """The example, built and on this process's path."""
    monkeypatch.syspath_prepend(example_site)
