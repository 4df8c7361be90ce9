"""A compiled bot can change only its own memory, whatever it passes to `simulator.api`.

The main test generates a kernel that can call any function of the api, and calls it with random
arguments. test_builds.py runs it again with NUMBA_BOUNDSCHECK, where a bad index that passes a
function's own checks raises IndexError.
"""

import importlib
import inspect
import random
import re
import shutil
from collections import Counter
from itertools import product
from typing import Annotated, NamedTuple, get_args

import numba
import numpy as np
import pytest

from simulator import BadInputError, api
from simulator.api import Row
from simulator.bots.match.strategy import Player, Strategy
from simulator.engine.core.grid import CELLS
from simulator.engine.kit import entries
from simulator.engine.native.compiler import EntryPoint
from simulator.engine.native.structs import Struct, struct
from simulator.shipped_files import STRATEGIES
from tests.engine.helpers import built_in, plain, play, random_rules
from tests.house_rules.helpers import random_house

IN_PYTHON = {"compiled", "encoding", "inline", "load_bot", "kernel", "rotations"}
FUNCTIONS = [name for name in api.__all__ if name.islower() and name not in IN_PYTHON]
ANY = range(-(2**63), 2**63)
EXTREMES = [-(2**63), 2**63 - 1, 2**62 + 1, 2**59, 2**32, 2**31 + 1, -(2**31), 2**16, -30_001, 4096]
#: The valid values of an integer, by "argument" or "function argument". A lambda takes the table.
RANGES = {
    "seat": lambda table: range(table.rules.players),
    "side": range(3),
    "tile": range(24),
    "spot": range(CELLS),
    "cell": range(CELLS),
    "face": range(4096),
    "x": range(-198, 199),
    "y": range(-198, 199),
    "corner": range(4),
    "batch": range(32),
    "number": range(16),
    "recipient": range(4),
    "place": range(8),
    "limit": range(1, 2**31 + 1),
    "price": range(-30_000, 2**62 + 1),
    "turn": range(96),
    "kind": range(1, 4),
    "n": range(2**16),
    "start": lambda table: range(table.now.lay_count + 1),
    "index": lambda table: range(
        table.now.lay_count + table.now.stack_count * table.rules.stacking
    ),
    "bits": ANY,
    "tiles": ANY,
    "value": ANY,
    "placement": ANY,
    "choice": range(-1, CELLS << 12),
    "place placement": range(CELLS << 12),
    "corners_of kind": range(4),
    "draw_bit bits": range(1, 2**32),
    "lane index": range(32),
    "parameter index": range(16),
    "area_before index": range(12),
    "area_left index": range(12),
    "lead_now side": lambda table: range(table.rules.sides),
    "lead_of side": lambda table: range(table.rules.sides),
    "stacks_allowed_on turn": lambda table: range(table.rules.turns),
    "seat_on turn": lambda table: range(table.rules.turns + 1),
}
#: These may also refuse arguments that are in range, such as in the wrong phase.
MAY_REFUSE_IN_RANGE = {
    *("announced", "answer", "area_before", "area_left", "best_scoring", "nth_placement"),
    *("pick_colour", "place", "sample", "secure", "survey", "tile_of", "trading_partner"),
    "turn_under",
}
#: The source code to pass for an argument of each type.
EXPRESSIONS = {
    api.Table: "table",
    api.Hand: "hand",
    api.Mind: "mind",
    api.Draft: "draft",
    api.World: "world",
    api.Site: "mind.site",
    api.Shore: "mind.shore",
    api.Fan: "fan",
    api.Corners: "fan.third",
    api.Lanes: "fan.faces",
    tuple[api.Lanes, api.Lanes, api.Lanes]: "(fan.faces, fan.faces, fan.faces)",
    bool: "a > b",
    float: "a / 3",
}


def arguments_of(name):
    """Return each argument's annotation. A primitive names its arguments only in its docstring."""
    function = getattr(api, name)
    if not inspect.isfunction(function):
        return {
            key: each.annotation for key, each in inspect.signature(function).parameters.items()
        }
    keys = re.findall(r"\w+", re.match(rf"`{name}\((.*?)\)`", function.__doc__)[1])
    return {key: int if key in ("bits", "index", "value") else api.Lanes for key in keys}


def calls_of(name):
    """Return the source of a call of this function for each mix of types that it accepts."""
    numbers = iter("ab")
    expressions = [
        [next(numbers)]
        if hint is int
        else [EXPRESSIONS[each] for each in ([hint] if hint in EXPRESSIONS else get_args(hint))]
        for hint in arguments_of(name).values()
    ]
    return [(name, f"api.{name}({', '.join(each)})") for each in product(*expressions)]


CALLS = [call for name in FUNCTIONS for call in calls_of(name)]


@struct
class Arena(Struct):
    game: api.World
    minds: Annotated[Row[api.Mind], api.Mind * 3]  # the bot's lies between two others


def dispatcher(calls):
    """Return a kernel that makes call number `which`. It is split up so as to compile faster."""
    takes = "which, table, hand, mind, draft, world, fan, a, b"
    scope, lines = {"api": api, "__name__": __name__}, [f"def one_of({takes}):"]
    if len(calls) <= 12:
        lines += [f"    if which == {which}: {text}" for which, (_, text) in calls]
    else:
        for part, start in enumerate(range(0, len(calls), 12)):
            scope[f"part_{part}"] = dispatcher(calls[start : start + 12])
            lines.append(f"    part_{part}({takes})")
    exec("\n".join(lines), scope)
    return api.kernel(scope["one_of"])


any_call = dispatcher(list(enumerate(CALLS)))


def _call(arena: Arena, table: api.Table, hand: api.Hand, which: int, side: int, a: int, b: int):
    mind, fan = arena.minds[1], api.fan_of(table, api.faces_in(hand))
    third = fan.third
    forged = api.Corners(side, third.shown, third.loose, third.pieces, third.digits, third.diagonal)
    fan = api.Fan(fan.faces, fan.first, fan.second, forged, fan.inner_pull, fan.beside)
    any_call(which, table, hand, mind, mind.drafts[0], mind.worlds[0], fan, a, b)


call = EntryPoint(_call)


def random_position(rng):
    usual = [random_rules(rng), api.Rules(players=3), api.Rules(unplayed_tiles=30)]
    rules = rng.choice([*usual, random_house(rng, probing=False), random_house(rng, probing=True)])
    game = api.Game(rules, rng.randrange(1000))
    for _ in range(rng.choice([0, 1, 2, 3, rng.randrange(3 * rules.turns), 1000])):
        if not game.over:
            game.answer(rng.choice(game.options()))
    return game._game


def random_number(rng, table, allowed):
    now = table.now
    spot = rng.choice([*table.lays[: now.lay_count], *table.stacks[: now.stack_count]])
    spot += rng.choice([0, 0, 0, 1, -200])
    likely = [rng.randrange(3), rng.randrange(24), api.NONE, spot, spot << 12 | random_face(rng)]
    edges = [allowed.start - 1, allowed.start, allowed.stop - 1, allowed.stop]
    odd = [number for number in (*edges, *EXTREMES, rng.randrange(-300, 300)) if number in ANY]
    fitting = [number for number in (*likely, random_face(rng)) if number in allowed]
    return rng.choice(fitting if fitting and rng.random() < 0.7 else odd)


def random_face(rng):
    return sum(1 << 4 * rng.randrange(3) + corner for corner in range(4))


def without_working_memory(game):
    """Return a game's bytes, up to its last field: what the house rules were last asked."""
    return bytes(game)[: api.World.table.offset + api.Table.question.offset]


def test_no_call_writes_outside_the_bots_own_mind():
    rng, arena, passed = random.Random(14), Arena.allocate(), Counter()
    mind, index_of = arena.minds[1], {name: which for which, (name, _) in enumerate(CALLS)}
    tables = [arena.game.table, mind.drafts[0].table, mind.worlds[0].table, mind.worlds[1].table]
    arguments = {name: arguments_of(name) for name in FUNCTIONS}
    for _ in range(60):
        entries.copy_game(arena.game, random_position(rng))
        before, real = without_working_memory(arena.game), arena.game.table
        own = arena.game.hands[real.now.asked]
        for name, number in ("draft_of", 0), ("sample", 0), ("sample", 1), ("survey_shore", 0):
            call(arena, real, own, index_of[name], 2, number, 0)
        call(arena, real, own, index_of["survey"], 2, real.lays[0], 0)
        for _ in range(500):
            which = rng.choice([rng.randrange(len(CALLS))] * 9 + [index_of["answer"]])
            name, text = CALLS[which]
            table = tables[2] if "world" in text else tables[1] if "draft," in text else None
            table = table or rng.choice(tables)
            hand = rng.choice([own, mind.worlds[rng.randrange(2)].hands[rng.randrange(4)]])
            side = rng.choice([2] * 6 + [-1, 3, 2**40]) if "fan" in text else 2
            keys = [key for key, hint in arguments[name].items() if hint is int]
            ranges = [RANGES.get(f"{name} {key}") or RANGES[key] for key in keys]
            ranges = [each(table) if callable(each) else each for each in ranges]
            numbers = [random_number(rng, table, each) for each in ranges]
            within = all(number in each for number, each in zip(numbers, ranges, strict=True))
            within &= side == 2 or not re.search(r"fan(\.third)?[,)]", text)
            try:
                call(arena, table, hand, which, side, *[*numbers, 0, 0][:2])
            except ValueError as error:
                assert str(error).startswith(f"api.{name} was called against its contract")
                assert not within or name in MAY_REFUSE_IN_RANGE, (text, numbers)
            else:
                assert within, (text, numbers, side)
                passed[name] += 1
        assert without_working_memory(arena.game) == before
        assert not any(real.question.faces), "another bot could read a hand there"
    assert sorted(passed) == FUNCTIONS
    assert not any(np.frombuffer(arena.minds[seat], np.int64).any() for seat in (0, 2))


SQUARES = api.Lookup(n * n for n in range(5))
ERRORS = {
    "api.sample was called against its contract": 0,
    "api.notes, scratch or workspace outside its 64 items": 1,
    "outside its 64 items": 2,
    f"outside its {api.WORKSPACE} items": 3,
    "an api.Lookup outside its 5 items": 4,
    "api.place was called against its contract": 5,
    "api.answer was called against its contract": 6,
    "api.best_scoring was called against its contract": 7,
    "IndexError: index is out of bounds": 8,
    "index is out of bounds": 9,
}
OWN = np.arange(8)


@numba.njit
def own_item(index):
    return OWN[index]


@api.compiled
def misbehave(table, hand, mind):
    """Use the api up to its limits, and exceed the one limit that side 0's handicap selects."""
    way = api.handicap(table, 0)
    for number in range(api.WORLDS + (way == 0)):
        world = api.sample(table, hand, mind, number)
    api.notes(mind)[63 + (way == 1)] = 1
    api.scratch()[-(way == 2)] = 1
    api.workspace(mind)[api.WORKSPACE - (way != 3)] = SQUARES[4 + (way == 4)]
    api.notes(mind)[0] = OWN[7 + (way == 8)] + own_item(7 + (way == 9))
    draft = api.draft_of(table, mind, api.DRAFTS - 1)
    face = api.lane(api.faces_in(hand), 0)
    while api.tiles_placed(api.table_of(draft)) < 96 + (way == 5):
        api.place(draft, api.placement_of(api.open_spot(api.table_of(draft), 0), face))
    api.answer(world=world, choice=api.NONE if way == 6 else api.nth_placement(table, hand, 0))
    return api.best_scoring(table, api.hand_of(world, 1) if way == 7 else hand, mind, 0)


def test_exceeding_a_limit_forfeits_and_names_the_function():
    players = [plain(choose=misbehave), built_in("thrifty")]
    assert play(players, 2, api.Rules(handicap=[-1, 0])).faults == []
    for detail, way in ERRORS.items():
        (fault,) = play(players, 1, api.Rules(handicap=[way, 0])).faults
        assert (fault.seat, fault.turn, fault.end) == (0, 0, "crash")
        assert detail in fault.detail


def test_a_copy_of_a_built_in_bot_is_checked(tmp_path, monkeypatch):
    shutil.copy(STRATEGIES / "thrifty.py", tmp_path / "my_thrifty.py")
    monkeypatch.syspath_prepend(tmp_path)
    copy = Strategy(importlib.import_module("my_thrifty"), "")
    (fault,) = play([Player("copy", copy, {"price": -40_000})], 1).faults
    assert "api.best_scoring" in fault.detail


class Context(NamedTuple):
    table: api.Table


def overwrite_a_lookup(table, hand, mind):
    SQUARES[0] = 1
    return 0


@api.kernel
def dangling_row():
    return api.scratch()


@pytest.mark.parametrize(
    ("choose", "message"),
    [
        (lambda table, hand, mind: api.place(table, 0), "api.place takes a Draft"),
        (lambda table, hand, mind: api.secure(turn=0, draft=Context(table)), "api.secure takes"),
        (lambda table, hand, mind: api.answer(hand, 0), "api.answer takes a World"),
        (lambda table, hand, mind: api.turn(api.table_of(api.World())), "its own World"),
        (overwrite_a_lookup, "a Lookup is constant"),
        (lambda table, hand, mind: dangling_row()[0], "makes a scratch row"),
    ],
)
def test_a_call_that_is_always_wrong_does_not_compile(choose, message):
    with pytest.raises(BadInputError, match=message):
        plain(choose=api.compiled(choose)).strategy.prepare()


def test_game_and_view_refuse_numbers_out_of_range():
    rng = random.Random(3)
    for _ in range(12):
        game = api.Game(random_rules(rng))
        while not game.over:
            before, view = bytes(game._game), game.view()
            far = rng.choice([*EXTREMES, -(2**70), 2**70])
            move = api.Placement(rng.choice(view.hand or ["DDDD"]), *rng.sample([far, 0], 2))
            assert game.kind_at(move.x, move.y) is None
            for attempt, wrong in [
                (game.view, far),
                (game.answer, rng.choice([far, move, api.Offer(far, move.face)])),
                (game.play, move),
                (view.scores_after, [move]),
            ]:
                with pytest.raises((api.IllegalMoveError, IndexError)):
                    attempt(wrong)
            assert bytes(game._game) == before
            game.answer(rng.choice(game.options()))
    with pytest.raises(OverflowError):
        api.Game(seed=2**70)
    with pytest.raises(BadInputError, match="four letters"):
        api.rotations("DDMMW")
