"""What a bot's author imports. docs/bots.md explains it all.

A bot in plain Python needs none of this but for annotations. A compiled bot reaches the game only
through these functions: the fields of `Table`, `Hand` and `Mind` are private, and will change.
"""

from simulator.engine.choosing import (
    colour_is_free,
    side_of,
)
from simulator.engine.mind import Mind
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.placements import nth_placement
from simulator.engine.reading import (
    best_scoring,
    chance,
    copies_in,
    draw,
    draw_bit,
    faces_in,
    legal_count,
    match_waived,
    own_turns_left,
    parameter,
    players,
    sample,
    seat,
    sides,
    smarties,
    survey,
    table_after,
    tiles_held,
    tiles_in,
    tiles_placed,
    turn,
    turns_in_all,
)
from simulator.engine.state import Hand, Table
from simulator.engine.table import can_secure
from simulator.engine.tiles import NONE, TILE_TYPES
from simulator.engine.trades import can_offer_to, offer_of
from simulator.game.board import Planes
from simulator.game.choices import IllegalMoveError
from simulator.game.declarations import Parameters, compiled
from simulator.game.faces import KIND_OF, Colour, rotations
from simulator.game.game import Game, View
from simulator.game.notation import Area, Offer, PlacedTile, Placement, Trade, Turn
from simulator.game.rules import Rules

__all__ = [
    "KIND_OF",
    "NONE",
    "TILE_TYPES",
    "Area",
    "Colour",
    "Game",
    "Hand",
    "IllegalMoveError",
    "Mind",
    "Offer",
    "Parameters",
    "PlacedTile",
    "Placement",
    "Planes",
    "Rules",
    "Table",
    "Trade",
    "Turn",
    "View",
    "best_scoring",
    "can_offer_to",
    "can_secure",
    "chance",
    "colour_is_free",
    "compiled",
    "copies_in",
    "draw",
    "draw_bit",
    "faces_in",
    "inline",
    "kernel",
    "legal_count",
    "match_waived",
    "nth_placement",
    "offer_of",
    "own_turns_left",
    "parameter",
    "players",
    "rotations",
    "sample",
    "seat",
    "side_of",
    "sides",
    "smarties",
    "survey",
    "table_after",
    "tiles_held",
    "tiles_in",
    "tiles_placed",
    "turn",
    "turns_in_all",
]
