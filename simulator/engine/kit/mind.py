"""What the engine keeps for a compiled bot."""

from ctypes import c_double, c_int32, c_int64
from typing import Annotated

from simulator.engine.core.limits import MAX_PARAMETERS
from simulator.engine.core.state import Table, World
from simulator.engine.core.streams import Stream
from simulator.engine.native.structs import Row, Struct, struct
from simulator.engine.preview.greedy import Best
from simulator.engine.preview.shores import Shore
from simulator.engine.preview.sites import Site

NOTES = 64
WORKSPACE = 2**18
MOST_WEIGHTS = 2**14
DRAFTS = WORLDS = 16  # one that is never used takes no memory


@struct
class Draft(Struct):
    """A copy of a table that a bot may change: see `draft_of`."""

    table: Table


@struct
class Mind(Struct):
    """One seat's random stream, parameters, and room to think."""

    stream: Stream
    game: int  # a number that changes with each game
    guests: int  # the address of the first `Guest`, or 0
    parameters: Annotated[Row[float], c_double * MAX_PARAMETERS]
    notes: Annotated[Row[int], c_int64 * NOTES]
    site: Site
    shore: Shore
    best: Best
    workspace: Annotated[Row[int], c_int64 * WORKSPACE]
    weights: Annotated[Row[int], c_int32 * MOST_WEIGHTS]
    drafts: Annotated[Row[Draft], Draft * DRAFTS]
    worlds: Annotated[Row[World], World * WORLDS]
