"""A seat's view holds what it may know, and nothing else."""

import pickle
import random
from collections import Counter

import pytest
from IPython.lib.pretty import pretty

from simulator.api import Game, IllegalMoveError, Offer, Rules, View
from simulator.game.faces import tile_of
from tests.engine.helpers import columns_of, plain, play, random_rules


def everything_in(view):
    public = [name for name in dir(View) if isinstance(getattr(View, name), property)]
    sample = view.sample(random.Random(5))
    moves = view.moves()
    return (
        {name: getattr(view, name) for name in public},
        (list(moves), view.scores_after(moves).tolist() if moves else None),
        (view.planes().array.tolist(), view.areas(), str(view)),
        (sample.hands, bytes(sample._game)),
    )


@pytest.mark.parametrize("players", [2, 3, 4])
def test_hidden_tiles_change_nothing_that_a_seat_is_given(players):
    rules, rng, turns = Rules(players=players), random.Random(players), 4 * players
    tiles = rng.sample(rules.tiles, 48)
    # Other seats play the tiles dealt to them, so only what they draw and the pile may differ.
    hidden = [i for i in range(4 * players, 48) if i >= 4 * players + turns or i % players]
    other = list(tiles)
    for i, j in zip(hidden, rng.sample(hidden, len(hidden)), strict=True):
        other[i] = tiles[j]
    games = [Game.from_pile(rules, pile) for pile in (tiles, other)]
    for turn in range(turns):
        dealt = tile_of(tiles[4 * (turn % players) + turn // players])
        both = set(games[0].moves()) & set(games[1].moves())
        move = rng.choice(sorted(move for move in both if tile_of(move.face) == dealt))
        for game in games:
            game.play(move)
        assert everything_in(games[0].view(0)) == everything_in(games[1].view(0))
        # These two are the exact memory that a compiled bot is handed.
        assert bytes(games[0]._game.table) == bytes(games[1]._game.table)
        assert bytes(games[0]._game.hands[0]) == bytes(games[1]._game.hands[0])
    assert games[0].hands[1] != games[1].hands[1]


@pytest.mark.parametrize("seed", range(6))
def test_samples_fit_what_the_seat_knows(seed):
    rng = random.Random(seed)
    rules = Rules(players=3, hand_size=1 + seed % 4) if seed < 4 else random_rules(rng)
    game = Game(rules, seed)
    while not game.over:
        for seat in range(rules.players):
            view = game.view(seat)
            sample = view.sample(rng)
            assert sample.hands[seat] == game.hands[seat]
            assert list(map(len, sample.hands)) == list(map(len, game.hands))
            for known, true, guess in zip(view.known, game.hands, sample.hands, strict=True):
                assert Counter(known) <= Counter(true) & Counter(guess)
            while not sample.over and sample.phase != "place":
                sample.answer(sample.options()[0])
            sample.play_out(rng)
            placed = Counter(tile_of(tile.face) for tile in sample.tiles)
            assert placed <= Counter(map(tile_of, rules.tiles))
            assert placed.total() == rules.turns
        game.answer(rng.choice(game.options()[:4]))


def test_samples_keep_a_traded_tile_and_honour_an_announcement():
    rules = Rules(players=3, hand_size=2, deck={"DDDD": 1, "MMMM": 1, "WWWW": 1, "DMWD": 20})
    game = Game.from_pile(rules, ["DMWD", "MMMM", "DMWD", "DMWD", "DDDD", "DMWD"] + ["DMWD"] * 9)
    for colour in ("dark", "milk"):
        game.play(next(m for m in game.moves() if m.face != "MMMM"), colour=colour)
    game.answer(Offer(0, "DDDD"))
    rng = random.Random(1)
    assert game.view().offer.announced == 4
    assert all("DDDD" in game.view().sample(rng).hands[2] for _ in range(20))
    game.answer("MMMM")
    game.answer(True)
    assert all("DDDD" in game.view(2).sample(rng).hands[0] for _ in range(20))
    assert all("MMMM" in game.view(0).sample(rng).hands[2] for _ in range(20))
    assert not all("MMMM" in game.view(1).sample(rng).hands[2] for _ in range(20))


def test_nothing_that_a_bot_does_to_its_view_changes_the_game():
    def tamper(view, moves, rng):
        move = moves[0]
        view.planes().array[:] = 1
        view.unseen.clear()
        view.sample(rng).play_out(rng)
        view._table.now.smarties[view.seat] = 50
        view._hand.tiles.types = 0
        moves._numbers[:] = 0
        with pytest.raises(AttributeError):
            view.turn = 0
        return move

    untampered = play([plain(choose=lambda view, moves, rng: moves[0])], 3)
    assert columns_of(play([plain(choose=tamper)], 3)) == columns_of(untampered)


def test_a_view_that_a_bot_keeps_stays_as_it_was():
    kept = []

    def choose(view, moves, rng):
        kept.append((view, str(view), moves, list(moves)))
        return rng.choice(moves)

    play([plain(choose=choose)], 2)
    assert len(kept) == 96
    assert all(str(view) == text and list(moves) == listed for view, text, moves, listed in kept)
    with pytest.raises(IllegalMoveError, match="another turn"):
        kept[9][0].scores_after(kept[0][2])


def test_planes_and_moves_agree_with_the_table():
    game, rng = Game(seed=3), random.Random(3)
    for turn in range(20):
        game.play(rng.choice(game.moves()), secure=0 if turn == 0 else None)
    (kinds, heights, smarties), (left, top) = game.planes()
    for tile in game.tiles:
        at = tile.y - top, tile.x - left
        assert "DMW"[kinds[at] - 1] == game.kind_at(tile.x, tile.y)
        if tile.stacked or tile.secured:
            assert (heights[at], smarties[at]) == (1 + tile.stacked, 1)
    assert heights.sum() == 80
    assert game.kind_at(10**9, 0) is None
    moves = game.moves()
    assert (moves[-1], moves[2:9:3]) == (list(moves)[-1], list(moves)[2:9:3])
    assert sum(game.view().unseen.values()) == 48 - 20 - 4


def test_a_pickled_game_plays_on_by_itself():
    game = Game(seed=2)
    game.play(game.moves()[0])
    copy = pickle.loads(pickle.dumps(game))
    copy.play_out(random.Random(1))
    assert (copy.over, game.turn) == (True, 1)
    game.play_out(random.Random(1))
    assert str(copy) == str(game)


def test_a_notebook_shows_the_table_and_only_the_hands_that_may_be_seen():
    game = Game.from_pile(Rules(hand_size=1), ["DDMM", "WWWD", "MMMW"])
    game.play(game.moves()[0])
    table = ["     -1  0  1  2", "  -1  .  .  .  .", "   0  .  D  D  .", "   1  .  M  M  ."]
    public = [*table, "   2  .  .  .  .", "turn 1, place: dark 2, no colour 0"]
    assert pretty(game.view()).splitlines() == [*public, f"seat 1: {game.hands[1][0]}"]
    hands = [f"seat {seat}: {game.hands[seat][0]}; 6 smarties" for seat in range(2)]
    assert pretty(game).splitlines() == [*public, *hands]
