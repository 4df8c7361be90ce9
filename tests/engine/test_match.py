"""The game loop: who is asked what, what is recorded, and what a misbehaving bot costs."""

import random
import sys
import time

import numpy as np
import pytest

from simulator import BadInputError, api
from simulator.api import Rules
from simulator.bots.match.play import ForcedForfeit, play_games
from simulator.engine.core.limits import NO_SCORE
from simulator.game.faces import FACES
from simulator.game.played import ENDS
from simulator.game.replays import replay_games
from tests.engine.helpers import built_in, columns_of, plain, play, random_rules


def any_move(view, moves, rng):
    return rng.choice(moves)


def test_a_game_depends_on_its_deal_and_seating_alone():
    players, rules = [built_in("random"), plain(choose=any_move)], Rules(players=3)
    together = columns_of(play(players, 6, rules))
    alone = columns_of(play_games(rules, players, 1, [5], [0], [[0, 1, 1]]))
    repeat = columns_of(play_games(rules, players, 1, [5], [1], [[0, 1, 1]]))
    assert all(together[name][-len(column) :] == column for name, column in alone.items())
    assert (repeat["start_hand"], repeat["drawn"]) == (alone["start_hand"], alone["drawn"])
    assert repeat["x"] != alone["x"]


def test_each_seat_of_each_game_gets_a_new_instance_that_makes_every_decision():
    instances, heard = [], []

    class Bot:
        def __init__(self):
            instances.append(self)

        def choose(self, view, moves, rng):
            return rng.choice(moves)

        def choose_colour(self, view, colours, rng):
            return colours[-1]

        def choose_secure(self, view, tiles, rng):
            return tiles[-1]

        def choose_offer(self, view, offers, rng):
            Bot.offered = offers[0].face
            return offers[0]

        def choose_counter(self, view, announced, faces, rng):
            heard.append(announced == Bot.offered.count(view.kind))
            Bot.offered = faces[0]
            return faces[0]

        def choose_accept(self, view, announced, rng):
            heard.append(announced == Bot.offered.count(view.kind))
            return True

    played = play([plain(Bot=Bot)], 2, Rules(players=3))
    assert (played.faults, len(instances), heard) == ([], 6, [True] * 180)
    assert played.seats.colour.tolist() == [2, 1, 0] * 2
    assert played.moves.secured[:3].tolist() == [0, 1, 2]
    assert (played.moves.trade_done == 1).sum() == 90


def test_greedy_makes_a_best_placement_under_any_rules():
    rng = random.Random(2)
    for seed in range(25):
        rules = random_rules(rng)
        moves, seats = (played := play([built_in("greedy")], 1, rules, seed)).moves, played.seats
        game = api.Game(rules, seed)
        for turn in range(rules.turns):
            if game.phase == "offer":
                game.answer(None)
            view, legal = game.view(), game.moves()
            scores = view.scores_after(legal)
            leads = scores[:, view.side] - np.delete(scores, view.side, 1).max(1)
            move = placement_in(moves, turn)
            assert turn < 2 or leads[legal.index(move)] == leads.max()
            game.play(move, colour=list(api.KIND_OF)[seats.colour[turn]] if turn < 2 else None)


def placement_in(moves, row):
    return api.Placement(FACES[moves.face[row]], moves.x[row], moves.y[row], moves.stacked[row] > 0)


def hang():
    while True:
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("misbehave", "end", "detail"),
    [
        (lambda: 1 / 0, "crash", "ZeroDivisionError"),
        (sys.exit, "crash", "SystemExit"),
        (lambda: None, "illegal", "must be a Placement"),
        (lambda: api.Placement("DDDD", 0, 0, True), "illegal", "not in the hand"),
        (lambda: api.Game().play(None), "crash", "IllegalMoveError"),
        (hang, "timeout", "in hang"),
    ],
)
def test_a_fault_forfeits_only_that_game(misbehave, end, detail):
    turns = []

    def choose(view, moves, rng):
        turns.append(view.turn)
        return misbehave() if turns.count(7) == 2 and view.turn == 7 else moves[0]

    rules = Rules(players=4)
    played = play([built_in("greedy"), plain(choose=choose)], 3, rules, move_seconds=1)
    (fault,) = played.faults
    assert (fault.game, fault.seat, fault.turn, fault.end) == (1, 3, 7, end)
    assert detail in fault.detail
    assert played.turns.tolist() == [48, 7, 48]
    assert [ENDS[code] for code in played.seats.end[4:8]] == ["walkover"] * 3 + [end]
    assert played.seats.result[4:8].tolist() == [1, 0, 1, 0]
    assert played.seats.score[4:8].tolist() == [NO_SCORE] * 4
    assert columns_of(replay_games(rules, 1, range(3), played)) == columns_of(played)


@api.compiled
def cheat(table, hand, mind):
    if api.turn(table) == 1 and api.sides(table) == 3:
        raise ValueError("no idea")
    return api.nth_placement(table, hand, 0) if api.turn(table) < 5 else 2**62


def test_a_compiled_bot_forfeits_too():
    players = [built_in("random"), plain(choose=cheat)]
    assert [(f.turn, f.end) for f in play(players, 2).faults] == [(5, "illegal")] * 2
    played = play(players, 1, Rules(players=3))
    assert "ValueError: no idea" in played.faults[0].detail
    assert played.seats.result.tolist() == [0.5, 0, 0.5]
    assert (played.seats.colour < 0).tolist() == [False, True, True]


def test_a_forced_forfeit_does_not_ask_the_bot():
    played = play([built_in("greedy")], 2, forfeits={1: ForcedForfeit(0, "crash", "it died")})
    assert played.turns.tolist() == [48, 0]
    assert played.faults[0].detail == "it died"


def test_an_audit_finds_any_tampered_action():
    rng = random.Random(4)
    for _ in range(150):
        rules = random_rules(rng)
        played = play([built_in("random", secure=0.3, trade=0.8)], 3, rules)
        honest = columns_of(played)
        assert columns_of(replay_games(rules, 1, range(3), played)) == honest
        column = rng.choice(
            [played.moves.face, played.moves.x, played.moves.y, played.moves.secured]
        )
        limits = np.iinfo(column.dtype)
        column[rng.randrange(len(column))] = rng.choice([limits.min, limits.max, -2 * 48 - 30])
        assert columns_of(replay_games(rules, 1, range(3), played)) != columns_of(played)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"prize": 1}, "did you mean 'price'"), ({"price": 1.5}, "whole"), ({"price": True}, "whole")],
)
def test_parameters_are_checked(parameters, message):
    with pytest.raises(BadInputError, match=message):
        built_in("thrifty", **parameters)


def test_a_function_with_the_wrong_arguments_is_refused():
    with pytest.raises(BadInputError, match=r"choose must take \(view, moves, rng\)"):
        plain(choose=lambda view, moves: moves[0])
