import pytest

from simulator import BadInputError
from simulator.api import Rules, rotations
from simulator.game.decks import DECKS


def test_a_face_turns_clockwise():
    assert rotations("DDMW") == ("DDMW", "MDWD", "WMDD", "DWDM")


@pytest.mark.parametrize(
    ("deck", "tiles"), [("standard", 48), ("two-kind", 48), ("three-kind", 48), ("standard-36", 36)]
)
def test_shipped_decks_hold_twelve_distinct_tiles(deck, tiles):
    rules = Rules(deck=deck)
    assert len(rules.tiles) == tiles
    assert len({min(rotations(face)) for face in rules.tiles}) == 12


def test_rules_that_play_alike_are_equal():
    explicit = Rules(deck=DECKS["standard"], smarties=[6, 6], handicap=[0, 0], tie_break=" None")
    assert explicit == Rules()
    assert Rules(players=3, smarties=11).smarties == (3, 3, 3)


def test_rotations_of_a_tile_add_up_and_the_text_reads_back():
    rules = Rules(deck={"ddmw ": 5, "MDWD": 3, "DDDD": 0})
    assert rules.deck == "{DDMW = 8}"
    assert Rules.parse(rules.settings()) == rules


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"smartys": 3}, "did you mean 'smarties'"),
        ({"players": 5}, "from 2 to 4"),
        ({"players": True}, "whole number"),
        ({"stacking": "no"}, "true or false"),
        ({"stack_match": "besides"}, "did you mean 'beside'"),
        ({"deck": "standrad"}, "did you mean 'standard'"),
        ({"deck": {"DDX": 9}}, "not a face"),
        ({"deck": {"DDMM": 7}}, "from 8 to 96"),
        ({"deck": {"DDMM": 90, "DDWW": 7}}, "97 tiles"),
        ({"unplayed_tiles": 41}, "the most is 40"),
        ({"smarties": [1, 2, 3]}, "2 numbers, one a seat"),
        ({"smarties": [90, 7]}, "total of smarties"),
        ({"players": 4, "handicap": [1, 0, 0, 0]}, "2 numbers, one a side"),
    ],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(BadInputError, match=message):
        Rules.parse(settings)
