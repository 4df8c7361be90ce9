"""What a bot's author imports. docs/bots.md explains it all.

A bot in plain Python needs none of this but for annotations. A compiled bot reaches the game only
through these functions: the fields of `Table`, `Hand` and `Mind` are private, and will change.
A call outside the ranges that a function states forfeits the game.

OFFER, COUNTER, ACCEPT, PLACE, COLOUR and SECURE are the phases of a turn, and OVER follows the
last. NONE, -1, is no choice, tile or turn. There are TILE_TYPES tiles, 24; WIDTH lanes, 32; and
WORKSPACE integers, 2**18, in a `workspace`. A mind has DRAFTS drafts and WORLDS worlds, 16 of each.
It holds MOST_WEIGHTS `weights`, 2**14. A Colour is "dark", "milk" or "white", and KIND_OF gives
its letter. A compiled `evaluate` counts POINT, 1024, to a point. The module `encoding` turns
positions into arrays, and decisions into numbers.
"""

# Editors offer a name only if it is imported by `*` or with `as`.
from simulator.bots.asking import load_bot as load_bot
from simulator.bots.match.loaded import LoadedBot as LoadedBot
from simulator.engine.kit.exports import *  # noqa: F403
from simulator.engine.kit.rule_views import RuleMove as RuleMove
from simulator.engine.kit.rule_views import RuleTable as RuleTable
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

__all__ = sorted(name for name in globals() if not name.startswith("_"))
