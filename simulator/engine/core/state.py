"""The memory of a game: what all can see, what one seat holds, and what nobody knows."""

from ctypes import c_int8, c_int16, c_int32, c_int64, c_uint32
from typing import Annotated

from simulator.engine.core.grid import CELLS
from simulator.engine.core.limits import MAX_TILES
from simulator.engine.core.tiles import TILE_TYPES, Bag
from simulator.engine.native.lanes import WIDTH
from simulator.engine.native.structs import Row, Struct, struct

MAX_SEATS = 4
#: A *piece* is numbered 4 * (its tile's turn + 1) + its corner. Piece 0 stands for no piece.
PIECES = 4 * (MAX_TILES + 1) + 2  # two are spare
#: An area's *label* is its kind << KIND_SHIFT | a number that is not used again. A turn takes at
#: most six numbers of a kind: four for what a stack cuts off, and two for the tile's own pieces.
KIND_SHIFT = 10
MAX_LAYS = 12 * MAX_TILES + WIDTH
#: The length of a kind's row in a `Ranking`: a tile adds at most two areas, and the rest is spare.
RANKS = 2 * MAX_TILES + 2 * WIDTH

# The steps of a turn, in order.
OFFER, COUNTER, ACCEPT, PLACE, COLOUR, SECURE, OVER = range(7)
# What a stack must match.
BESIDE, BENEATH, NO_MATCH = range(3)

BySeat = Annotated[Row[int], c_int64 * MAX_SEATS]
BySide = Annotated[Row[int], c_int64 * 3]
ByKind = Annotated[Row[int], c_int64 * 4]
ByLabel = Annotated[Row[int], c_int16 * (4 << KIND_SHIFT)]
SmallByTurn = Annotated[Row[int], c_int8 * MAX_TILES]
ByTurn = Annotated[Row[int], c_int16 * MAX_TILES]
LargeByTurn = Annotated[Row[int], c_int32 * MAX_TILES]


@struct
class Settings(Struct):
    """The rules as data. One that has no meaning for the player count is off."""

    players: int
    sides: int
    turns: int
    hand_size: int
    min_contacts: int
    stack_min_tiles: int
    stack_match: int
    shared_smarties: bool
    half_offsets: bool
    stacking: bool
    securing: bool
    trading: bool
    stack_and_secure: bool
    neutral_scoring: bool
    contacts_by_piece: bool
    ties_to_both: bool
    next_area: bool
    # What the house rules do, and the address of their `House`.
    forbids: bool
    gives_points: bool
    ranks_areas: bool
    reads_scores: bool
    house: int
    handicap: BySide
    smarties: BySeat
    # The order of play and the teams, which only `Rules` works out.
    side_of: Annotated[Row[int], c_int8 * MAX_SEATS]
    order_length: int
    seat_on: Annotated[Row[int], c_int8 * (MAX_TILES + 1)]
    turns_after: Annotated[Row[int], c_int8 * (MAX_SEATS * (MAX_TILES + 1))]  # by turn, then seat
    deck: Bag
    spelling: Annotated[Row[int], c_int8 * TILE_TYPES]  # the number of the deck's face for a tile


@struct
class History(Struct):
    """What everyone saw and heard, by turn."""

    face: SmallByTurn  # its number
    x: ByTurn
    y: ByTurn
    stacked: SmallByTurn
    secured: SmallByTurn
    score_0: ByTurn
    score_1: ByTurn
    score_2: ByTurn
    trade_with: SmallByTurn
    offer_count: SmallByTurn
    counter_count: SmallByTurn
    trade_done: SmallByTurn
    marked: SmallByTurn  # whether the tile of that turn has a smartie by now
    visible: SmallByTurn  # how many of its pieces still show


@struct
class Status(Struct):
    turn: int
    phase: int
    seat: int  # on turn
    asked: int  # who decides now: the seat on turn, unless it has made an offer
    placed: int  # tiles
    visible: int  # pieces
    picked: int  # how many sides have a colour
    #: The three kinds: side 0's, side 1's, and side 2's or the neutral one. Until a side has
    #: picked, its entry is just one of the kinds left.
    colour: BySide
    #: 1 for side 0's colour and -1 for side 1's. An area's *pull* is their sum over its contacts.
    sign: ByKind
    largest: ByKind
    labelled: ByKind  # how many labels have been used
    neutral_points: BySide
    house_points: BySide
    house_scored: BySide  # a bit for each house rule that has ever given the side points
    house_waived_on: int  # the turn, if the house rules forbid nothing on this one; else less
    smarties: BySeat
    held: BySeat
    unplaced: Bag
    lay_count: int
    stack_count: int
    left: int  # the cells in use lie within these, ends included
    right: int
    top: int
    bottom: int


@struct
class Ranking(Struct):
    """Each kind's areas by size, for the house rules that ask: see ranking.py."""

    count: ByKind
    sizes: Annotated[Row[int], c_int16 * (3 * RANKS)]
    area_points: BySide  # only in a preview, and if `reads_scores`


@struct
class Table(Struct):
    """Everything that is public."""

    rules: Settings
    now: Status
    history: History
    size: ByLabel  # 0 if no area has that label now
    pull: ByLabel  # right only for neutral areas
    ranking: Ranking  # right only if `ranks_areas`
    #: For the house rules, each turn's `area_points`: by turn, then side.
    scored: Annotated[Row[int], c_int16 * (3 * MAX_TILES)]
    # The open spots, oldest first; those that one tile opened are in reading order.
    lays: Annotated[Row[int], c_int32 * MAX_LAYS]
    wants: Annotated[Row[int], c_int16 * MAX_LAYS]  # `kinds_beside` for each of those
    stacks: Annotated[Row[int], c_int32 * (4 * MAX_TILES)]
    cells: Annotated[Row[int], c_int16 * CELLS]  # the top piece
    labels: Annotated[Row[int], c_int16 * CELLS]  # of its area
    words: Annotated[Row[int], c_uint32 * CELLS]  # see grid.py


@struct
class Hand(Struct):
    """What one seat alone knows."""

    seat: int
    tiles: Bag
    known: Annotated[Row[Bag], Bag * MAX_SEATS]  # tiles that trades put in the other hands
    offered: int  # its own tile in the trade under way
    # Set when it is this seat's turn to place.
    faces: Annotated[Row[int], c_int16 * WIDTH]
    legal: int
    waived: bool
    matches: Annotated[Row[int], c_int16 * MAX_LAYS]  # how many faces may be laid, by lay spot
    # Over the whole game.
    house_forbade: int  # a bit for each house rule that has forbidden it a placement
    house_waived: int  # on how many of its turns they would have forbidden all


@struct
class Secrets(Struct):
    """The columns of the record that would give a hand away, by turn."""

    drawn: SmallByTurn
    legal: LargeByTurn
    waived: SmallByTurn
    trade_offered: SmallByTurn
    trade_counter: SmallByTurn


@struct
class World(Struct):
    """A whole game, with its hands and its pile. A bot's own come from `sample` and `copy_of`."""

    hands: Annotated[Row[Hand], Hand * MAX_SEATS]
    pile: SmallByTurn  # the whole deck: the hands seat by seat, then the draws, then the unplayed
    drawn: int
    secrets: Secrets
    table: Table
