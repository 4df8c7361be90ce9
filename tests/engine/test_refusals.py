"""Each way to break the rules is refused, by name, and leaves the game as it was."""

import pytest

from simulator.api import Game, IllegalMoveError, Offer, Placement, Rules

DECK = {"DDDD": 12, "MMMM": 4, "WWWW": 4}


def row_of_three(**settings):
    """Three dark tiles side by side. Whoever is next holds dark and milk tiles."""
    rules = Rules(deck=DECK, **{"hand_size": 3} | settings)
    game = Game.from_pile(rules, ["DDDD", "DDDD", "MMMM"] * rules.players + ["DDDD"] * 3)
    for x in (0, 2, 4):
        game.play(Placement("DDDD", x, 0))
    return game


def assert_refused(game, rule, action, *arguments, **keywords):
    before = str(game), game.history, game.tiles, game.offer
    with pytest.raises(IllegalMoveError, match=rule):
        action(*arguments, **keywords)
    assert (str(game), game.history, game.tiles, game.offer) == before


@pytest.mark.parametrize(
    ("settings", "move", "rule"),
    [
        ({}, ("WWWW", 6, 0, False), "not in the hand"),
        ({}, ("DDDX", 6, 0, False), "must be a Placement"),
        ({}, ("DDDD", 6.5, 0, False), "must be a Placement"),
        ({}, None, "must be a Placement"),
        ({}, ("DDDD", 5, 0, False), "four empty cells"),
        ({}, ("DDDD", -1, 0, False), "four empty cells"),
        ({}, ("DDDD", 1, 0, False), "four empty cells"),
        ({}, ("DDDD", 6, 1, False), "min_contacts"),
        ({}, ("DDDD", 6, 2, False), "min_contacts"),
        ({}, ("DDDD", 206, -1, False), "min_contacts"),
        ({}, ("DDDD", 10**30, 0, False), "min_contacts"),
        ({}, ("MMMM", 6, 0, False), "needs a match"),
        ({"half_offsets": False}, ("DDDD", 1, 2, False), "half_offsets"),
        ({}, ("DDDD", 6, 0, True), "four covered cells"),
        ({}, ("DDDD", 5, 0, True), "four covered"),
        ({}, ("DDDD", 2, 0, True), "stack_min_tiles"),
        ({"stack_min_tiles": 3}, ("DDDD", 1, 0, True), "stack_min_tiles"),
        ({}, ("MMMM", 1, 0, True), "stack_match"),
        ({"stack_match": "beneath"}, ("MMMM", 1, 0, True), "stack_match"),
        ({"smarties": 0}, ("DDDD", 1, 0, True), "costs a smartie"),
        ({"stacking": False}, ("DDDD", 1, 0, True), "stacking is off"),
    ],
)
def test_placements(settings, move, rule):
    game = row_of_three(**settings)
    assert_refused(game, rule, game.play, move)


def test_the_first_tile_lies_at_the_origin():
    game = Game()
    assert_refused(game, r"lies at \(0, 0\)", game.play, game.moves()[0]._replace(x=1))


def test_no_stack_on_a_stack_or_a_secured_tile():
    game = row_of_three()
    game.play(Placement("DDDD", 6, 0), secure=3)
    assert_refused(game, "has a smartie", game.play, Placement("DDDD", 5, 0, True))
    game.play(Placement("DDDD", 1, 0, True))
    assert_refused(game, "has a smartie", game.play, Placement("DDDD", 2, 0, True))


@pytest.mark.parametrize(
    ("settings", "move", "tile", "rule"),
    [
        ({}, ("DDDD", 6, 0, False), 4, "on the table"),
        ({}, ("DDDD", 6, 0, False), -1, "on the table"),
        ({}, ("DDDD", 1, 0, True), 3, "has a smartie"),
        ({"stack_min_tiles": 1}, ("DDDD", 2, 0, True), 1, "shows no piece"),
        ({"smarties": 2}, ("DDDD", 1, 0, True), 2, "costs a smartie"),
        ({"securing": False}, ("DDDD", 6, 0, False), 0, "securing is off"),
        ({"stack_and_secure": False}, ("DDDD", 1, 0, True), 2, "stack_and_secure"),
    ],
)
def test_securing(settings, move, tile, rule):
    game = row_of_three(**settings)
    assert_refused(game, rule, game.play, move, secure=tile)


def test_colours():
    game = Game()
    assert_refused(game, "dark, milk or white", game.play, game.moves()[0], colour="pink")
    game.play(game.moves()[0], colour="milk")
    assert_refused(game, "taken", game.play, game.moves()[0], colour="milk")
    game.play(game.moves()[0], colour="white")
    assert_refused(game, "turns 0 and 1", game.play, game.moves()[0], colour="dark")


@pytest.mark.parametrize(
    ("settings", "trade", "rule"),
    [
        ({"players": 2}, [Offer(0, "DDDD")], "three players"),
        ({"players": 4}, [Offer(0, "DDDD")], "three players"),
        ({"trading": False}, [Offer(1, "DDDD")], "trading is off"),
        ({}, [Offer(0, "DDDD")], "another player"),
        ({}, [Offer(3, "DDDD")], "another player"),
        ({}, [Offer(-1, "DDDD")], "another player"),
        ({}, [Offer(1, "WWWW")], "not in the hand"),
        ({}, [Offer(1, "DDDD"), "WWWW"], "not in the hand"),
        ({}, [Offer(1, "DDDD"), None, True], "refused cannot be accepted"),
        ({}, [Offer(1, "DDDD"), "MMMM", "yes"], "True or False"),
    ],
)
def test_trades(settings, trade, rule):
    game = row_of_three(**{"players": 3} | settings)
    assert_refused(game, rule, game.trade, *trade)


def test_when_a_trade_may_be_offered():
    game = Game(Rules(players=3))
    assert_refused(game, "starts on turn 2", game.trade, Offer(1, game.hands[0][0]))
    while game.turn < 46:
        game.play(game.moves()[0])
    assert_refused(game, "holds a tile", game.trade, Offer(0, game.hands[1][0]))
    game.trade(Offer(2, game.hands[1][0]))
    assert_refused(game, "one offer a turn", game.trade, Offer(2, game.hands[1][0]))
    game.play(game.moves()[0])
    last = game.moves()[0]
    game.play(last)
    assert_refused(game, "game is over", game.play, last)
