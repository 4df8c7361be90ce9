"""Everything that a bot's author imports. See docs/bots.md and docs/compiled-bots.md.

A bot in plain Python can play without importing any of this. A compiled bot reaches the game only
through these functions: the fields of `Table`, `Hand` and `Mind` are private, and will change.
A call outside the ranges that a function states forfeits the game.

    OFFER, COUNTER, ACCEPT, PLACE, COLOUR, SECURE   the phases of a turn
    OVER              the phase once the game has ended
    NONE              -1, which stands for no choice, tile or turn
    TILE_TYPES        24, the number of different tiles
    WIDTH             32, the number of lanes
    WORKSPACE         2**18, the number of integers in a `workspace`
    DRAFTS, WORLDS    16 each, the numbers of drafts and worlds that a mind has
    MOST_WEIGHTS      2**14, the largest number of `weights` that a mind holds
    POINT             1024, one point in what a compiled `evaluate` returns
    Colour, KIND_OF   "dark", "milk" or "white", and the letter for each
    encoding          the module that turns positions into arrays, and decisions into numbers
"""

# Editors offer a name only if it is imported by `*` or with `as`.
from simulator.bots.match.loaded import LoadedBot as LoadedBot
from simulator.engine.kit.exports import *  # noqa: F403
from simulator.engine.kit.rule_table import RuleMove as RuleMove
from simulator.engine.kit.rule_table import RuleTable as RuleTable
from simulator.errors import HouseRuleError as HouseRuleError
from simulator.game import encoding as encoding
from simulator.game.board import Planes as Planes
from simulator.game.choices import IllegalMoveError as IllegalMoveError
from simulator.game.declarations import Parameters as Parameters
from simulator.game.declarations import WeightsByRules as WeightsByRules
from simulator.game.declarations import compiled as compiled
from simulator.game.encoding import Policy as Policy
from simulator.game.faces import KIND_OF as KIND_OF
from simulator.game.faces import Colour as Colour
from simulator.game.faces import rotations as rotations
from simulator.game.game import Game as Game
from simulator.game.game import View as View
from simulator.game.moves import Moves as Moves
from simulator.game.notation import Area as Area
from simulator.game.notation import Offer as Offer
from simulator.game.notation import PlacedTile as PlacedTile
from simulator.game.notation import Placement as Placement
from simulator.game.notation import Trade as Trade
from simulator.game.notation import Turn as Turn
from simulator.game.rules import Rules as Rules
from simulator.load_bot import load_bot as load_bot

__all__ = sorted(name for name in globals() if not name.startswith("_"))
