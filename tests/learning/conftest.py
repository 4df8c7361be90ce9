import pytest

from simulator.learning import caching, course


@pytest.fixture(autouse=True)
def cached(tmp_path, monkeypatch):
    """A cache of the test's own: what a small budget learns must not reach the user's."""
    usual, folder = caching._cached_at, tmp_path / "cache"
    monkeypatch.setattr(caching, "_cached_at", lambda *key: folder / usual(*key).name)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def hasty(monkeypatch):
    """Learning with a hundredth of its budget."""
    small = {"_PRACTICE": (4, 2), "_SPAR": (12, 6), "_CHECK": (12, 6), "_FINAL": (12, 6)}
    for name, value in (small | {"MIN_ROUNDS": 1, "MAX_ROUNDS": 1}).items():
        monkeypatch.setattr(course, name, value)
