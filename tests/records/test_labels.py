import pytest

from simulator.api import Rules
from simulator.game.house_rules import HouseRule
from simulator.records.labels import rule_sentence, variant_labels
from simulator.records.manifest import RuleEntry
from tests.records.made_up import variant_entry

MINE = "mine@0123456789ab"


def labels(*variants, summary="Nobody may stack."):
    """Label variants that are given by their settings, and perhaps a `name` or `swept` values."""
    entries = []
    for number, settings in enumerate(variants):
        name, swept = settings.pop("name", f"n={number}"), {"x.n": 0} | settings.pop("swept", {})
        entries.append(
            variant_entry(
                number,
                rules=Rules.recorded(settings),
                name=name,
                swept=swept,
                deal_count=1,
                games_per_deal=1,
            )
        )
    return variant_labels(entries, {MINE: RuleEntry(path="/x", summary=summary, functions=[])})


@pytest.mark.parametrize(
    ("settings", "label"),
    [
        ({"handicap": [4, 0]}, "First seat +4 points"),
        ({"players": 3}, "3 players"),
        ({"players": 4, "handicap": [0, 1]}, "4 players; second team +1 point"),
        ({"hand_size": 1, "smarties": [7, 6]}, "1 tile in hand; 7 and 6 smarties by seat"),
        ({"turn_order": [0, 1] * 23 + [1, 0]}, "Turn order BA after round 23"),
        ({"deck": dict.fromkeys(Rules().tiles, 4) | {"MMDD": 1}}, "5 copies of tile DDMM"),
        ({"deck": "two-kind"}, "The two-kind deck"),
        ({"house_rules": [MINE]}, "Nobody may stack"),
        ({"house_rules": [f"{MINE}:n=2"]}, "Nobody may stack (n 2)"),
        ({"hand_size": 3, "name": "small hands"}, "small hands"),
        ({"swept": {"bots.ann.table": "/home/my files/a.txt"}}, "ann with table a.txt"),
    ],
)
def test_a_variant_is_called_by_what_it_changes(settings, label):
    assert labels({}, settings) == ["Today's rules", label]


def test_only_the_default_rules_are_todays():
    assert labels({"hand_size": 3}, {}) == ["3 tiles in hand", "Today's rules"]
    assert labels({"hand_size": 3}, {"hand_size": 3, "stacking": False}) == [
        "Starting rules",
        "No stacking",
    ]


def test_a_long_rule_is_cut_and_keeps_its_numbers():
    summary = "Nobody may stack on a tile at the rim of the table, in the last `n` turns of a game."
    found = labels({}, *({"house_rules": [f"{MINE}:n={n}"]} for n in (2, 3)), summary=summary)
    assert found[1:] == [f"Nobody may stack on a tile at the rim of the table… ({n})" for n in "23"]


def test_labels_that_would_be_the_same_are_numbered():
    found = labels({}, {"stacking": False}, {"hand_size": 3, "name": "No stacking"})
    assert found[1:] == ["No stacking (variant 1)", "No stacking (variant 2)"]


@pytest.mark.parametrize(
    ("written", "sentence"),
    [
        ("calm_finish", "No stacking on the game's last turn."),
        ("calm_finish:turns=4", "No stacking on the game's last 4 turns."),
        ("smartie_bonus", "A side scores 2 points for each smartie that it has left."),
        ("smartie_bonus:points=1", "A side scores 1 point for each smartie that it has left."),
    ],
)
def test_a_rules_sentence_has_its_parameters_filled_in(written, sentence):
    rule = HouseRule.find(written)
    entry = RuleEntry(path=None, summary=rule.file.summary, functions=[])
    assert rule_sentence(rule, entry) == sentence
