import pytest

from simulator import load_bot
from simulator.learning import known_fits


@pytest.fixture(autouse=True)
def cached(tmp_path, monkeypatch):
    """Give the test a cache of fits of its own, and return its folder."""
    usual, folder = known_fits._cache_path, tmp_path / "cache"
    monkeypatch.setattr(known_fits, "_cache_path", lambda *key: folder / usual(*key).name)
    monkeypatch.chdir(tmp_path)
    load_bot._learn.cache_clear()
    yield folder
    load_bot._learn.cache_clear()


@pytest.fixture
def hasty(monkeypatch):
    """Cut learning to a hundredth of its budget."""
    monkeypatch.setenv("SCHOKOLY_LEARNING_EFFORT", "0.01")


@pytest.fixture
def thorough(monkeypatch):
    """Learn as a user's run does."""
    monkeypatch.delenv("SCHOKOLY_LEARNING_EFFORT")
