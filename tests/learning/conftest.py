import pytest

from simulator.learning import fitting, planning


@pytest.fixture(autouse=True)
def cached(tmp_path, monkeypatch):
    """Give the test its own cache, so that weights from a small budget never reach the user's."""
    usual, folder = planning._cache_path, tmp_path / "cache"
    monkeypatch.setattr(planning, "_cache_path", lambda *key: folder / usual(*key).name)
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def hasty(monkeypatch):
    """Cut learning to a hundredth of its budget."""
    small = {"_SELF_PLAY": (4, 2), "_SPSA": (12, 6), "_CHECK": (12, 6), "_FINAL": (12, 6)}
    for name, sizes in small.items():
        monkeypatch.setattr(fitting, name, fitting._Budget(*sizes))
    monkeypatch.setattr(fitting, "MIN_ROUNDS", 1)
    monkeypatch.setattr(fitting, "MAX_ROUNDS", 1)
