import json

from strategies import _features, _weights
from training import fit_expert


def test_a_short_fit_learns_that_smarties_are_worth_keeping():
    fitted = fit_expert.fit("2 players", rounds=(16, 16, 16))
    assert fitted["quick"]["own_smarties_1"][_weights.KNOTS.index(6)] > 2 * _features.POINT


def test_the_shipped_weights_name_only_features_that_exist():
    shipped = json.loads(_weights.FILE.read_text())
    assert set(shipped) == set(_features.PROFILES)
    for profile in shipped.values():
        assert set(profile["quick"]) <= set(_features.NAMES[: _features.QUICK_COUNT])
        assert set(profile["full"]) <= set(_features.NAMES)
