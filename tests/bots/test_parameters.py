"""A bot's parameters are read by their types, and its misspelt functions get a warning."""

import json
import re

import pytest

from simulator import BadInputError
from simulator.bots.make import make_bots, with_parameters
from simulator.bots.supervise.client import prepare_bots
from tests.bots.helpers import FIRST, write
from tests.commands import refused, schokoly

TYPED = """
    from pathlib import Path
    class Bot:
        def __init__(self, depth=None, prune=True, blend=(0.5, 0.5), tag="", n=3, words=("a",),
                     either: int | str = 1, maybe: bool | None = None, where=Path("x"), table={}):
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
        ("table", "[1]", "table must be a table"),
        ("blend", "half", "blend must be a list"),
        ("blend", "(1,x)", "blend must be a number, not 'x'"),
    ],
)
def test_text_that_is_not_of_that_type_is_refused(typed, key, given, message):
    with pytest.raises(BadInputError, match=re.escape(message)):
        with_parameters(typed, {key: given})


def test_a_number_for_text_passes_with_a_remark(typed):
    path = typed.source.target
    written = [f"{path}:tag={tag}" for tag in ("7", "1.10", "true", "007", '"1.10"')]
    bots = make_bots([*written, f"{path}:depth=None,prune=off,blend=(1,2)"])
    assert [bot.parameters.get("tag") for bot in bots] == [7, 1.1, True, "007", "1.10", None]
    assert [len(bot.remarks) for bot in bots] == [1, 1, 1, 0, 0, 0]
    assert "is given 1.1, which is not. Put it in quotes" in bots[1].remarks[0]
    assert bots[-1].name == "typed:blend=[1,2],depth=None,prune=false"


def test_listing_a_bot_shows_and_checks_its_parameters():
    (row,) = json.loads(schokoly("bots", "--bot=expert:width=9", "--format=json").out)
    assert (
        row["parameters"]
        == "stack=true, secure=true, trade=true, learn=true, give_up=false, width=9"
    )
    refused(schokoly("bots", "--bot=expert:noise=0.2"), "unknown parameter 'noise'")


CLASS = "class Bot:\n    def choose(self, view, moves, rng): return moves[0]\n"


@pytest.mark.parametrize(
    ("code", "warning"),
    [
        (FIRST + "def choose_color(v, c, r): pass", "did you mean choose_colour?"),
        (FIRST + "def choose_securing(v, c, r): pass", "did you mean choose_secure?"),
        (FIRST + "def chooseOffers(v, c, r): pass", "did you mean choose_offer?"),
        (FIRST + "def accept_offer(v, c, r): pass", "did you mean choose_accept?"),
        (FIRST + "def set_up(): pass", "a function setup(), outside any class"),
        (CLASS + "    def setup(self): pass", "a function setup(), outside any class"),
        (CLASS + "def choose_colour(v, c, r): pass", "choose_colour must be a method"),
        (CLASS + "    def setup(self): pass\n    def __init__(self): self.setup()", None),
        (FIRST + "def choose_best(moves): pass\ndef pick_corner(): pass", None),
        (FIRST + "def pick_color(v, c, r): pass\nchoose_colour = pick_color", None),
    ],
)
def test_a_misspelt_function_gets_one_warning(tmp_path, code, warning):
    bots, notices = make_bots([write(tmp_path, {"bot.py": code})]), []
    for _ in range(2):
        prepare_bots(bots, notices.append)
    found = [warning in text for text in notices if "Compiling" not in text]
    assert found == ([True] if warning else [])
