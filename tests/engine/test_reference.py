"""The engine agrees with the rules in reference.py, over random settings."""

import random

import pytest

from simulator.api import Game, IllegalMoveError, Placement, Rules, rotations
from simulator.game.decks import DECKS
from tests.engine.helpers import random_rules
from tests.engine.reference import Reference


def play_and_compare(rules, rng, prefer=None, others=()):
    """Play one game, and check the engine against the reference at every decision."""
    game = Game(rules, seed=rng.getrandbits(60))
    reference = Reference(rules.settings(), rules.turns, others)
    while not game.over:
        assert list(game.hand_sizes) == reference.hand_sizes()
        holders = sum(map(bool, game.hand_sizes))
        may_trade = rules.players == 3 and rules.trading and game.turn >= 2 and holders > 1
        assert (game.phase == "offer") == may_trade
        while game.phase != "place":
            game.answer(rng.choice(game.options()))
        seat, moves = game.seat, game.moves()
        assert seat == reference.seat_on(game.turn)
        legal, _ = reference.placements(seat, game.hands[seat])
        assert sorted(moves) == sorted(legal)
        check_refusals(game, legal, rng)
        stacks = [move for move in moves if move.stacked]
        tried = rng.sample(moves, min(3, len(moves))) + rng.sample(stacks, min(4, len(stacks)))
        assert game.view().scores_after(tried).tolist() == [reference.scores(m) for m in tried]
        move = max(moves, key=prefer) if prefer else rng.choice([*tried, greedy_move(game, moves)])
        game.answer(move)
        reference.place(seat, *move)
        if game.phase == "colour":
            colour = rng.choice(game.options())
            game.answer(colour)
            reference.pick(colour)
        offered = game.options()[:-1] if game.phase == "secure" else []
        assert {tile.turn for tile in offered} == reference.securable(seat, move.stacked)
        if game.phase == "secure":
            tile = rng.choice(offered) if offered and rng.random() < 0.1 else None
            game.answer(tile)
            if tile:
                reference.secure(seat, tile.turn)
        assert list(game.scores) == reference.scores()
        assert list(game.smarties) == [reference.smarties(s) for s in range(rules.players)]
        assert game.over == reference.end_turn()
        turns = range(-3, rules.turns + 5)
        assert list(map(game.seat_on, turns)) == list(map(reference.seat_on, turns))
    assert list(game.results) == reference.results()
    return game


def greedy_move(game, moves):
    """Return the best-scoring move. Random moves alone would never grow large areas."""
    view = game.view()
    return moves[view.scores_after(moves)[:, view.side].argmax()]


def check_refusals(game, legal, rng):
    for near in rng.choices(sorted(legal), k=6):
        face = rng.choice(rotations(rng.choice(game.rules.tiles)))
        x, y = near[1] + rng.randint(-2, 2), near[2] + rng.randint(-2, 2)
        move = Placement(face, x, y, game.kind_at(x, y) is not None)
        if move not in legal:
            with pytest.raises(IllegalMoveError):
                game.answer(move)


@pytest.mark.parametrize("seed", range(12))
def test_the_engine_agrees_over_random_settings(seed):
    rng = random.Random(seed)
    for _ in range(10):
        play_and_compare(random_rules(rng), rng)


@pytest.mark.parametrize(("across", "down"), [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, -1)])
def test_the_widest_tables(across, down):
    rules = Rules(deck=dict.fromkeys(DECKS["standard"], 8), min_contacts=1, hand_size=8)
    if not (across and down):
        rules = Rules(deck={"DDDD": 96}, neutral_contacts="pieces")
    game = play_and_compare(rules, random.Random(1), lambda move: move.x * across + move.y * down)
    assert max(tile.x * across + tile.y * down for tile in game.tiles) >= 190
    assert str(game.copy()) == str(game)
