"""What the engine keeps for a compiled bot."""

from ctypes import c_double
from typing import Annotated

from simulator.engine.choosing import Best
from simulator.engine.native.structs import Row, Struct, struct
from simulator.engine.sites import Site
from simulator.engine.state import Game, Table
from simulator.engine.streams import Stream

MOST_PARAMETERS = 16


@struct
class Mind(Struct):
    """One seat's random stream, parameters, and room to think."""

    stream: Stream
    parameters: Annotated[Row[float], c_double * MOST_PARAMETERS]
    site: Site
    best: Best
    draft: Table
    world: Game
