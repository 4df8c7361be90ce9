"""`load_bot`: any bot as an object, for Python and for compiled bots."""

import pickle
import random
import shutil

import numpy as np
import polars as pl
import pytest

import simulator
from simulator import api
from simulator.api import Game, IllegalMoveError, Rules
from simulator.authoring.bots import same_games
from simulator.bots.make import make_bots
from tests.bots.helpers import FIRST, ends, play, run, write
from tests.commands import assert_same_rows


def game_after(turns, rules=None, seed=3):
    game, rng = Game(rules, seed), random.Random(seed)
    for _ in range(turns):
        game.play(rng.choice(game.moves()))
    return game


def test_moves_are_columns_and_take_masks():
    game = game_after(9)
    moves = game.moves()
    columns = (moves.face, moves.x, moves.y, moves.stacked)
    assert list(zip(*(column.tolist() for column in columns), strict=True)) == list(moves)
    assert moves.stacked.any() and moves.x.min() < 0
    assert list(moves[~moves.stacked]) == [move for move in moves if not move.stacked]
    order = np.arange(len(moves))[::-1]
    assert list(moves[order]) == moves[::-1] and moves[order][np.int64(0)] == moves[-1]
    assert (game.view().scores_after(moves[order]) == game.view().scores_after(moves)[order]).all()
    assert not moves[moves.x > 99] and not moves[[]]
    with pytest.raises(IndexError):
        moves[np.ones(3, bool)]


def test_a_pickled_view_is_small_and_complete():
    largest = Rules(players=3, hand_size=8, deck={"DMWD": 48, "MWWD": 48})
    for rules, turns in ((Rules(), 47), (largest, 93)):
        game = game_after(turns, rules)
        if game.phase == "offer":
            game.answer(None)
        pickled = pickle.dumps(view := game.view())
        assert len(pickled) < 10_000
        again = pickle.loads(pickled)
        assert (again.history, again.hand, again.areas()) == (view.history, view.hand, view.areas())
        assert list(again.moves()) == list(game.moves()) != []


def test_the_loaded_greedy_takes_the_largest_lead():
    greedy, rng = api.load_bot("greedy"), random.Random(1)
    view = game_after(12).view()
    moves = view.moves()
    leads = view.scores_after(moves) @ [1, -1]
    assert leads[moves.index(greedy.choose(view, moves, rng))] == leads.max()
    assert not hasattr(greedy, "evaluate")
    with pytest.raises(IllegalMoveError, match="not among these options"):
        greedy.choose(view, moves[leads < leads.max()], rng)


@pytest.mark.parametrize("name", ["expert:width=8", "master:effort=1"])
def test_an_evaluation_is_in_points(name):
    bot, rng = api.load_bot(name), random.Random(1)
    for turns in (0, 1, 20):
        view = game_after(turns).view()
        worths = bot.evaluate(view, moves := view.moves())
        assert (bot.evaluate(view, moves[:3]) == worths[:3]).all() and np.isfinite(worths).all()
    worse = moves[worths < np.median(worths)]
    assert bot.choose(view, worse, rng) == worse[bot.evaluate(view, worse).argmax()]
    last = game_after(47).view()
    leads = last.scores_after(last.moves()) @ [-1, 1]
    assert np.ptp(leads) > 2 and np.ptp(bot.evaluate(last, last.moves()) - leads) < 1
    with pytest.raises(IllegalMoveError, match="another turn"):
        bot.evaluate(last, moves)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_loaded_bots_make_every_decision_of_a_game(players):
    names = ["master:effort=6", "random:trade=1,secure=0.3", "casual", "mcts:iterations=2"]
    bots, game, rng = list(map(api.load_bot, names)), Game(Rules(players=players)), random.Random(1)
    phases = set()
    while not game.over:
        phases.add(game.phase)
        game.answer(bots[game.seat].decide(game.view(), rng))
    assert len(phases) == (6 if players == 3 else 3)
    assert game.results[1] == 0
    assert sum(bots[0].play_out(game_after(30, game.rules), rng)) == 1


def test_asking_at_the_wrong_moment_is_refused():
    expert, game, rng = api.load_bot("expert"), game_after(4), random.Random(1)
    with pytest.raises(IllegalMoveError, match="seat 0 must decide"):
        expert.choose(game.view(1), game.moves(), rng)
    with pytest.raises(IllegalMoveError, match="at its place step"):
        expert.choose_secure(game.view(), game.tiles, rng)
    with pytest.raises(TypeError, match=r"game\.view"):
        expert.decide(game, rng)
    with pytest.raises(IllegalMoveError, match="over"):
        expert.decide(game_after(48).view(), rng)
    for wrong, cause in (("expret", "did you mean"), ("expert:width=0", "from 1 to 64")):
        with pytest.raises(simulator.BadInputError, match=cause):
            api.load_bot(wrong)


def test_an_overruled_bot_secures_as_if_it_had_not_been_asked():
    asked, secured = api.load_bot("master:effort=6"), 0
    for seed in range(12):
        game = game_after(38, Rules(smarties=60), seed)
        chosen = asked.decide(game.view(), random.Random(1))
        game.answer(next(move for move in game.moves() if move != chosen and not move.stacked))
        unasked = api.load_bot("master:effort=6").decide(game.view(), random.Random(1))
        assert asked.decide(game.view(), random.Random(1)) == unasked
        secured += unasked is not None
    assert secured


COUNTER = """
class Bot:
    def __init__(self, step=1):
        self.count, self.step = 0, step

    def choose(self, view, moves, rng):
        self.count += self.step
        return moves[self.count % len(moves)]
"""


def test_a_loaded_class_remembers_one_game_for_each_seat(tmp_path):
    bot, rng = api.load_bot(write(tmp_path, {"counter.py": COUNTER}) + ":step=2"), random.Random(1)
    for _ in range(2):
        game = Game(seed=1)
        for turn in range(6):
            moves = game.moves()
            move = bot.choose(game.view(), moves, rng)
            assert move == moves[2 * (turn // 2 + 1) % len(moves)]
            game.play(move)


OPENER = """
from simulator import api

BASE = api.load_bot("./inner/counter.py")

def choose(view, moves, rng):
    return BASE.choose(view, moves, rng) if view.turn == 0 else moves[0]
"""


def test_a_loaded_bot_travels_and_is_in_the_identity(tmp_path):
    files = {
        "opener.py": OPENER,
        "inner/counter.py": f"import helper\n{COUNTER}",
        "inner/helper.py": "",
    }
    path = write(tmp_path / "bots", files)
    (before,) = make_bots([path])
    moved = shutil.copytree(tmp_path / "bots", tmp_path / "moved")
    assert make_bots([str(moved / "opener.py")])[0].identity == before.identity
    (moved / "inner/helper.py").write_text("# edited")
    assert make_bots([str(moved / "opener.py")])[0].identity != before.identity

    keys = {"bots": [path], "seed": 1, "repeats": 2, "workers": 0, "progress": False}
    whole = simulator.run(games=8, out=tmp_path / "whole", **keys)
    simulator.run(games=4, out=tmp_path / "half", **keys)
    shutil.rmtree(tmp_path / "bots")
    simulator.run(games=8, out=tmp_path / "half", resume=True, workers=0, progress=False)
    assert_same_rows(tmp_path / "whole", tmp_path / "half")
    openings = whole.moves.filter(turn=0).collect()["face"]
    assert (openings[::2] == openings[1::2]).all()  # nothing is left over from the game before
    assert whole.scores.filter(pl.col("end") != "played").collect().is_empty()
    assert "depends on" not in (tmp_path / "whole/run.json").read_text()


def test_a_missing_loaded_bot_is_named_before_any_game(tmp_path):
    with pytest.raises(simulator.BadInputError, match=r"opener\.py loads another bot: .*counter"):
        run(write(tmp_path, {"opener.py": OPENER}))


def test_a_bot_from_a_notebook_takes_the_bots_that_it_loads_along(tmp_path):
    inner = api.load_bot(path := write(tmp_path, {"inner.py": FIRST}))
    greedy = api.load_bot("greedy")

    def mixed(view, moves, rng):
        return (inner if view.turn < 4 else greedy).choose(view, moves, rng)

    keys = {"workers": 0, "progress": False, "out": tmp_path / "run"}
    simulator.run(bots=[mixed, "random"], games=4, seed=1, **keys)
    (tmp_path / path).unlink()
    board = simulator.run(games=8, resume=True, **keys).leaderboard()
    assert board.select("bot", "wins", "forfeits").row(0) == ("mixed", 8, 0)


WRAPPER = """
from simulator import api

BASE = api.load_bot("expert:width=5")
GREEDY = api.load_bot("greedy")
PARAMETERS = api.Parameters()
WAY = PARAMETERS.add("way", 0)


@api.compiled
def choose(table, hand, mind):
    way, first = api.parameter(mind, WAY), api.nth_placement(table, hand, 0)
    if way == 1:  # the best by the evaluation
        chosen, most = first, BASE.evaluate(table, hand, mind, first)
        for n in range(api.legal_count(hand)):
            worth = BASE.evaluate(table, hand, mind, api.nth_placement(table, hand, n))
            if worth > most:
                chosen, most = api.nth_placement(table, hand, n), worth
        return chosen
    if way == 2:  # a playout
        world = api.sample(table, hand, mind, 0)
        seen = api.table_of(world)
        while api.turn(table) > 40 and api.phase(seen) != api.OVER:
            theirs, placing = api.hand_of(world, api.seat_asked(seen)), api.phase(seen) == api.PLACE
            api.answer(world, GREEDY.choose(seen, theirs, mind) if placing else api.NONE)
    if way == 3:
        return BASE.choose_colour(table, hand, mind)
    if way == 4:
        return BASE.choose(table, api.hand_of(api.sample(table, hand, mind, 0), 1), mind)
    if way == 5:
        draft = api.draft_of(table, mind, 0)
        api.place(draft, first)
        return BASE.choose(api.table_of(draft), hand, mind)
    if way == 6:
        return BASE.evaluate(table, hand, mind, first + 4096)
    return BASE.choose(table, hand, mind)
"""


def test_a_compiled_bot_builds_on_expert(tmp_path):
    path = write(tmp_path, {"wrapper.py": WRAPPER})
    for players in (2, 3):
        wrapped, plain = (
            play(make_bots([f"{bot}name=same", "random:trade=1"]), 10, players)
            for bot in (f"{path}:", "expert:width=5,")
        )
        assert same_games(wrapped, plain) and (wrapped.moves.secured >= 0).any()
    *ways, opponent = make_bots([*(f"{path}:way={way}" for way in range(1, 7)), "random"])
    for way in ways[:2]:
        played = play([way, opponent])
        assert ends(played) == ["played"] * 2 and played.seats.result[::2].all()
    for way, name in zip(ways[2:], ["choose_colour", "choose", "choose", "evaluate"], strict=True):
        (fault,) = play([way, opponent], 1).faults
        assert f"api.LoadedBot.{name} was called against its contract" in fault.detail
    # In a test, and beside itself in one process.
    view, rng = game_after(20).view(), random.Random(1)
    worths = api.load_bot("expert").evaluate(view, view.moves())
    for _ in range(2):
        assert api.load_bot(f"{path}:way=1").decide(view, rng) == view.moves()[worths.argmax()]
