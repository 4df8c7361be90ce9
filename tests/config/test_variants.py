"""The variants that a sweep plays: their order, names, rules and bots."""

import re

import pytest

import simulator
from simulator import BadInputError
from simulator.api import Rules
from simulator.config.loading import Overrides, load_config
from simulator.tournament.variants import resolve_variants


@pytest.fixture
def resolve(tmp_path):
    def resolve(text, bots='["thrifty", "greedy"]', **options):
        (tmp_path / "config.toml").write_text(f"bots = {bots}\n{text}")
        config = load_config(tmp_path / "config.toml", Overrides(), default_schedule="self-play")
        return resolve_variants(config, **options)

    return resolve


GRID = """
[sweep]
"rules.smarties" = { from = 0, to = 12, step = 6 }
"rules.handicap" = [[0, 0], [2, 0], [4, 0]]
"bots.Thrifty.PRICE" = [4, 8]

[variants.one-tile-out]
"rules.unplayed_tiles" = 1
"""


def test_the_base_then_the_grid_then_named_variants(resolve):
    variants = resolve(GRID)
    base, first, *_, named = variants
    assert [variant.number for variant in variants] == list(range(1 + (18 - 1) + 1))
    assert (base.name, base.rules) == ("base", Rules())
    assert base.swept == {
        "rules.smarties": 12,
        "rules.handicap": [0, 0],
        "bots.thrifty.price": 8,
        "rules.unplayed_tiles": 0,
    }
    assert first.name == "smarties=0 handicap=[0,0] thrifty.price=4"
    assert first.rules == Rules(smarties=0)
    assert (first.bots[0].name, first.bots[0].parameters) == ("thrifty", {"price": 4})
    assert first.bots[0].identity != base.bots[0].identity
    assert first.bots[1] == base.bots[1]
    assert (named.name, named.rules) == ("one-tile-out", Rules(unplayed_tiles=1))
    assert resolve(GRID, base_only=True)[0].swept == {}


def test_smarties_and_handicap_follow_the_number_of_players(resolve):
    variants = resolve("[rules]\nsmarties = 24\nhandicap = [0, 0]\n[sweep]\nrules.players = [3, 4]")
    assert [variant.rules.smarties for variant in variants] == [(12,) * 2, (8,) * 3, (6,) * 4]
    assert [variant.rules.handicap for variant in variants] == [(0, 0), (0, 0, 0), (0, 0)]


def test_equal_variants_are_merged(resolve):
    text = """
        [sweep]
        rules.smarties = [12, 13, [6, 6], 2, 3]
        [variants]
        few = { rules.smarties = [1, 1] }
        same = { rules.handicap = [0, 0], bots.thrifty.price = 8.0 }
    """
    notices = []
    assert [variant.name for variant in resolve(text, notify=notices.append)] == ["base", "few"]
    assert notices == ["Variant 'same' is the same as 'base', and is played as that."]


def test_the_copies_of_one_face_can_be_swept(resolve):
    text = "[rules]\ndeck = 'standard-36'\n[sweep]\nrules.deck.MMDD = [0, 3, 5]"
    variants = resolve(text)
    assert [variant.rules.tiles.count("DDMM") for variant in variants] == [3, 0, 5]
    assert [len(variant.rules.tiles) for variant in variants] == [36, 33, 38]
    assert [variant.swept["rules.deck.MMDD"] for variant in variants] == [3, 0, 5]


def test_a_variant_may_have_a_deck_of_its_own(resolve):
    text = "[variants]\nall.rules.deck = { DDDD = 9 }\nmore.rules.deck.DDDD = 9"
    assert [len(variant.rules.tiles) for variant in resolve(text)] == [48, 9, 57]


def test_a_bot_is_known_by_its_name_without_parameters(resolve):
    variants = resolve("[sweep]\nbots.random.trade = [0]", bots='["random:secure=0.5"]')
    assert variants[1].bots[0].name == "random:secure=0.5"
    assert variants[1].bots[0].parameters == {"secure": 0.5, "trade": 0}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[sweep]\nrules.players = [2, 3]\nrules.handicap = [[2, 0]]",
            "variant 'players=3 handicap=[2,0]' is impossible: handicap must be a list of 3",
        ),
        ("[variants.big]\nrules.hand_size = 9", "variant 'big' is impossible: hand_size"),
        ("[variants.base]\nrules.hand_size = 2", "two variants are named 'base'"),
        ("[sweep]\nbots.thrify.price = [1]", "did you mean 'thrifty'?"),
        ("[sweep]\nbots.thrifty.prise = [1]", "did you mean 'price'?"),
        (
            "[sweep]\nbots.thrifty.price = [1]\nbots.Thrifty.PRICE = [2]",
            "bots.thrifty.price is given twice",
        ),
        ("[sweep]\nbots.thrifty.price = ['high']", "variant 'thrifty.price=high' is impossible"),
        ("[sweep]\nrules.deck.DDMM = [1]\nrules.deck.MMDD = [2]", "are one tile, turned"),
        (
            "[sweep]\n" + "".join(f"bots.b.{key} = {{from = 1, to = 1000}}\n" for key in "wxyz"),
            "the sweep has 1,000,000,000,000 variants",
        ),
    ],
)
def test_an_impossible_sweep_is_refused_by_name(tmp_path, text, message):
    (path := tmp_path / "config.toml").write_text(f'bots = ["thrifty", "greedy"]\n{text}')
    with pytest.raises(BadInputError, match=re.escape(message)):
        simulator.sweep(path, workers=0, out=False)


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"rules.hand_size": [4, 9]}, "'hand_size=9' is impossible"),
        ({"rules.house_rules": [["calm_finish:turns=x"]]}, "turns must be a whole number"),
        ({"house_rules.calm_finish.turns": [1, 2]}, "none is in force"),
        ({"rules.house_rules": ["calm_finish"], "house_rules.calm_finsh.turns": [1]}, "did you"),
    ],
)
def test_a_mistake_in_the_rules_is_refused_before_any_bot_is_loaded(tmp_path, sweep, message):
    (bot := tmp_path / "mine.py").write_text("raise RuntimeError('the bot was loaded')")
    with pytest.raises(BadInputError, match=message):
        simulator.sweep(bots=[bot], sweep=sweep, workers=0, out=False)
