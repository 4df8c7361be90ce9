"""A bot's parameters are read by their types, and its misspelt functions are refused."""

import json
import re
from contextlib import nullcontext

import pytest

from simulator import BadInputError, api
from simulator.bots.make import make_bots, with_parameters
from tests.bots.helpers import FIRST, write
from tests.commands import manifest, play, refused, schokoly

TYPED = """
    from pathlib import Path
    from typing import Any
    class Bot:
        def __init__(self, depth=None, prune=True, blend=(0.5, 0.5), tag="", n=3, words=("a",),
                     either: int | str = 1, maybe: bool | None = None, where=Path("x"), table={},
                     free: Any = None):
            pass
        def choose(self, view, moves, rng):
            return moves[0]
"""


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    return make_bots([write(tmp_path_factory.mktemp("typed"), {"typed.py": TYPED})])[0]


@pytest.mark.parametrize(
    ("key", "given", "expected"),
    [
        ("depth", "None", None),
        ("depth", "(1,2)", [1, 2]),
        ("depth", "deep", "deep"),
        ("depth", "1,2", "1,2"),
        ("depth", "[a,b]", "[a,b]"),
        ("prune", "off", False),
        ("prune", "YES", True),
        ("blend", "(1,2)", [1, 2]),
        ("blend", "1,.5", [1, 0.5]),
        ("blend", ["1", 2], [1, 2]),
        ("words", "[a,b]", ["a", "b"]),
        ("words", "[1.10,b]", ["1.10", "b"]),
        ("tag", 7, "7"),
        ("free", 7, 7),
        ("tag", "none", "none"),
        ("tag", "(1,2)", "(1,2)"),
        ("n", "4", 4),
        ("n", 1e3, 1000),
        ("n", "none", None),
        ("either", "auto", "auto"),
        ("either", 2, 2),
        ("maybe", "off", False),
        ("where", "no such file", "no such file"),
        ("table", "{'a': 1}", {"a": 1}),
    ],
)
def test_a_value_is_read_by_the_type_of_the_default(typed, key, given, expected):
    assert repr(with_parameters(typed, {key: given}).parameters[key]) == repr(expected)


@pytest.mark.parametrize(
    ("key", "given", "message"),
    [
        ("prune", "of", "prune must be true or false, not 'of'"),
        ("n", "many", "n must be a number"),
        ("n", "yes", "n must be a number"),
        ("tag", [1], "tag takes text, not [1]; put it in quotes"),
        ("table", "[1]", "table must be a table"),
        ("blend", "half", "blend must be a list"),
        ("blend", "(1,x)", "blend must be a number, not 'x'"),
    ],
)
def test_text_that_is_not_of_that_type_is_refused(typed, key, given, message):
    with pytest.raises(BadInputError, match=re.escape(message)):
        with_parameters(typed, {key: given})


def test_a_text_parameter_gets_the_text_as_typed(typed):
    path, tags = (
        typed.source.target,
        ["7", "1.10", "1.1", ".5", "1e3", "true", "True", "007", "0x10"],
    )
    bots = make_bots(f"{path}:tag={tag}" for tag in tags)
    assert [bot.parameters["tag"] for bot in bots] == tags
    (bot,) = make_bots([f"{path}:depth=True,prune=off,blend=(1,2.50),either=1.10,n=0x10"])
    assert bot.name == "typed:blend=[1,2.5],depth=true,either=1.1,n=16,prune=false"


def test_text_stays_as_typed_in_a_config_and_on_resuming(typed, tmp_path):
    path, run = typed.source.target, tmp_path / "run"
    words = ["--bot", f"{path}:tag=1.10,name=a", "--set", "bots.a.where=2.50", "--games", 1]
    play(run, *words, "--set", "sweep.bots.a.tag=[1.1,1.100]", command="sweep")
    play(run, "--resume", "--games", 2)
    assert [variant["bots"][0]["parameters"] for variant in manifest(run)["variants"]] == [
        {"tag": tag, "where": "2.50"} for tag in ("1.10", "1.1", "1.100")
    ]


def test_listing_a_bot_shows_and_checks_its_parameters():
    (row,) = json.loads(schokoly("bots", "--bot=expert:width=9", "--format=json").out)
    assert (
        row["parameters"]
        == "stack=true, secure=true, trade=true, learn=true, give_up=false, width=9"
    )
    refused(schokoly("bots", "--bot=expert:noise=0.2"), "unknown parameter 'noise'")


CLASS = "class Bot:\n    def choose(self, view, moves, rng): return moves[0]\n"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (FIRST + "def choose_color(v, c, r): pass", "did you mean choose_colour?"),
        (FIRST + "def choose_securing(v, c, r): pass", "did you mean choose_secure?"),
        (FIRST + "def chooseOffers(v, c, r): pass", "did you mean choose_offer?"),
        (FIRST + "def accept_offer(v, c, r): pass", "did you mean choose_accept?"),
        (
            "from simulator import api\nBASE = api.load_bot('random')\ndef chose(v, m, r): pass",
            "did you mean choose?",
        ),
        (FIRST + "def set_up(): pass", "a function setup(), outside any class"),
        (CLASS + "    def setup(self): pass", "a function setup(), outside any class"),
        (CLASS + "def choose_colour(v, c, r): pass", "choose_colour must be a method"),
        (CLASS + "    def setup(self): pass\n    def __init__(self): self.setup()", None),
        (FIRST + "def choose_best(moves): pass\ndef pick_corner(): pass", None),
        (FIRST + "def pick_color(v, c, r): pass\nchoose_colour = pick_color", None),
    ],
)
def test_a_misspelt_function_is_refused(tmp_path, code, message):
    path = write(tmp_path, {"bot.py": code})
    for load in (lambda: make_bots([path]), lambda: api.load_bot(path)):
        with pytest.raises(BadInputError, match=re.escape(message)) if message else nullcontext():
            load()
