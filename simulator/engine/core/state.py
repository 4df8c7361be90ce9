"""The memory of a game, divided by who may see it.

A `Table` is public, a `Hand` is known to one seat, and a `World` is a whole game with its pile. A
bot is given only the table and its own hand, so there is nothing to hide from it.

- A *seat* is a player's place. A *side* is a seat, or two partners, with one colour and score.
- A *piece* is a quarter of a placed tile. An *area* is a group of touching pieces of one kind.
- A *label* is the number that identifies an area.
- An area's *pull* is its contacts with side 0's colour minus its contacts with side 1's. A neutral
  area scores for side 0 if its pull is positive, and for side 1 if it is negative.
- A spot is *open* if some tile could be placed there: a *lay* spot is empty, and a *stack* spot is
  fully covered.
"""

from ctypes import c_int8, c_int16, c_int32, c_int64, c_uint32
from typing import Annotated

from simulator.engine.core.grid import CELLS
from simulator.engine.core.limits import MAX_TILES
from simulator.engine.core.tiles import TILE_TYPES, Bag
from simulator.engine.native.lanes import WIDTH
from simulator.engine.native.structs import Row, Struct, struct

MAX_SEATS = 4
#: A piece is numbered 4 * (its tile's turn + 1) + its corner. 0 stands for no piece.
PIECES = 4 * (MAX_TILES + 1) + 2  # two are spare
#: A label is `kind << KIND_SHIFT | number`, and no number is used twice in a game. A turn uses at
#: most six numbers of a kind: four for the parts that a stack cuts off, and two for its own tile.
KIND_SHIFT = 10
MAX_LAYS = 12 * MAX_TILES + WIDTH
#: The length of a kind's row in a `Ranking`. A tile adds at most two areas. The rest is spare.
RANKS = 2 * MAX_TILES + 2 * WIDTH

# The phases of a turn, in order. OVER follows the last turn.
OFFER, COUNTER, ACCEPT, PLACE, COLOUR, SECURE, OVER = range(7)
# The values of `Settings.stack_match`.
BESIDE, BENEATH, NO_MATCH = range(3)

BySeat = Annotated[Row[int], c_int64 * MAX_SEATS]
BySide = Annotated[Row[int], c_int64 * 3]
ByKind = Annotated[Row[int], c_int64 * 4]
ByLabel = Annotated[Row[int], c_int16 * (4 << KIND_SHIFT)]
SmallByTurn = Annotated[Row[int], c_int8 * MAX_TILES]
ByTurn = Annotated[Row[int], c_int16 * MAX_TILES]
ByLane = Annotated[Row[int], c_int16 * WIDTH]
ByPiece = Annotated[Row[int], c_int16 * (PIECES + 4)]  # with room for a previewed tile
LargeByTurn = Annotated[Row[int], c_int32 * MAX_TILES]


@struct
class Settings(Struct):
    """The rules as data. A setting that means nothing for the number of players is off."""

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
    # What any of the house rules does.
    forbids: bool
    gives_points: bool
    gives_smarties: bool
    ends_game: bool
    sets_order: bool
    ranks_areas: bool  # it reads the areas by size
    house: int  # the address of the `House`
    handicap: BySide
    smarties: BySeat
    # The teams and the order of play. A house rule may change the order in a table's own copy.
    side_of: Annotated[Row[int], c_int8 * MAX_SEATS]
    order_length: int
    seat_on: Annotated[Row[int], c_int8 * (MAX_TILES + 1)]
    #: How many turns a seat has after a turn, at `MAX_SEATS * turn + seat`.
    turns_after: Annotated[Row[int], c_int8 * (MAX_SEATS * (MAX_TILES + 1))]
    deck: Bag
    #: For each tile, the number of the face by which the deck lists it.
    deck_face: Annotated[Row[int], c_int8 * TILE_TYPES]


@struct
class History(Struct):
    """What everyone saw and heard on each turn."""

    face: SmallByTurn  # the face's number
    x: ByTurn
    y: ByTurn
    stacked: SmallByTurn
    gained: SmallByTurn  # the smarties that the house rules gave
    secured: SmallByTurn  # the turn of the tile that was secured, or NONE
    score_0: ByTurn
    score_1: ByTurn
    score_2: ByTurn
    trade_with: SmallByTurn
    offer_count: SmallByTurn  # as announced: see trades.py
    counter_count: SmallByTurn
    trade_done: SmallByTurn
    marked: SmallByTurn  # whether that turn's tile has a smartie now
    visible: SmallByTurn  # how many of its pieces still show


@struct
class Status(Struct):
    """The public counters of a game. This is `table.now`."""

    turn: int
    phase: int
    seat: int  # the seat on turn
    asked: int  # the seat that must decide: the one on turn, unless its offer awaits an answer
    placed: int  # how many tiles are on the table
    visible: int  # how many pieces show
    picked: int  # how many sides have a colour
    #: The kinds of side 0, of side 1, and of side 2 or the neutral areas. Until a side has picked,
    #: its entry holds any one of the free kinds.
    colour: BySide
    #: What a contact with each kind adds to a pull: 1 for side 0's colour, -1 for side 1's.
    sign: ByKind
    largest: ByKind  # the size of the largest area
    labels_used: ByKind
    neutral_points: BySide
    house_points: BySide
    house_scored: BySide  # a bit for each house rule that has ever given the side points
    house_waived_on: int  # equals `placed` while the house rules are waived, else is less
    smarties: BySeat
    held: BySeat  # how many tiles
    unplaced: Bag
    lay_count: int  # how many spots `Table.lays` holds
    stack_count: int
    left: int  # the bounds of the pieces, inclusive
    right: int
    top: int
    bottom: int


@struct
class Ranking(Struct):
    """The sizes of each kind's areas, largest first, for house rules that read them.

    A kind's row in `sizes` holds one number above any size, then the sizes, then zeros. So loading
    the row one place to the left or right shifts 32 sizes at once.
    """

    count: ByKind
    sizes: Annotated[Row[int], c_int16 * (3 * RANKS)]


@struct
class Question(Struct):
    """What the house rules are being asked about a table, and their answers: working memory.

    A question is about the table as it is, in lane 0, or about up to 32 placements on it, one in
    each lane. A row with several values for each lane holds them at `WIDTH * which + lane`.
    """

    asked: int  # a bit for each lane
    turn: int  # what the rules see as `table.turn`
    is_preview: bool
    # The placements. They are all in `spot`, or if that is 0, in the lay spots from `start` on.
    spot: int
    start: int
    faces: ByLane
    # What they would leave, as far as any rule reads it.
    gained: ByLane
    area_points: Annotated[Row[int], c_int16 * (3 * WIDTH)]
    depth: ByKind  # how many of a kind's largest areas `sizes` holds
    wanted_kind: int  # set by a rule that needs more than that, and otherwise 0
    wanted_depth: int
    # The answers: of the latest rule, and of all so far. Points have three, one for each side.
    given: Annotated[Row[int], c_int16 * (3 * WIDTH)]
    totals: Annotated[Row[int], c_int16 * (3 * WIDTH)]
    # For `rank_at`, which finds a kind's areas when it is first asked about one of them.
    flooded: int  # a bit for each such kind
    area_of: ByPiece  # the number of a piece's area, from 1, or 0 if that is not known yet
    areas: int  # how many numbers are in use
    area_kind: ByPiece
    area_size: ByPiece
    queue_x: ByPiece
    queue_y: ByPiece
    #: From a kind's `first_row` on: how many areas it has, and then the sizes of the largest.
    sizes: Annotated[Row[int], c_int16 * (3 * RANKS * WIDTH)]
    first_row: ByKind
    rows: int  # how many are in use


@struct
class Table(Struct):
    """The public state of a game: its rules, the placed tiles, the scores and the history.

    Its fields are private. Read it with the functions of `simulator.api`.
    """

    rules: Settings
    now: Status
    history: History
    size: ByLabel  # each area's size, or 0 if no area has that label now
    pull: ByLabel  # valid only for neutral areas
    ranking: Ranking  # valid only if `ranks_areas`
    #: For the house rules: each side's `area_points` after each turn, at `3 * turn + side`.
    past_points: Annotated[Row[int], c_int16 * (3 * MAX_TILES)]
    # The open spots, oldest first. Spots that one tile opened are in reading order.
    lays: Annotated[Row[int], c_int32 * MAX_LAYS]
    match_bits: Annotated[Row[int], c_int16 * MAX_LAYS]  # `kinds_beside` for each lay spot
    stacks: Annotated[Row[int], c_int32 * (4 * MAX_TILES)]
    cells: Annotated[Row[int], c_int16 * CELLS]  # the top piece in each cell
    labels: Annotated[Row[int], c_int16 * CELLS]  # the label of that piece's area
    words: Annotated[Row[int], c_uint32 * CELLS]  # see grid.py
    question: Question  # only ever about the table as it is, since a preview shows a hand


@struct
class Hand(Struct):
    """What one seat alone knows: its tiles, and what trades have told it about the other hands.

    Its fields are private. Read it with the functions of `simulator.api`.
    """

    seat: int
    tiles: Bag
    known: Annotated[Row[Bag], Bag * MAX_SEATS]  # tiles that trades put in the other hands
    offered: int  # its own tile in the trade under way
    # These four are set whenever the seat is asked to place.
    faces: Annotated[Row[int], c_int16 * WIDTH]  # `faces_of` its tiles
    legal: int  # how many legal placements it has
    waived: bool  # whether no lay has a match, so that none needs one
    matches: Annotated[Row[int], c_int16 * MAX_LAYS]  # how many faces are legal in each lay spot
    # These two cover the whole game.
    house_forbade: int  # a bit for each house rule that has forbidden it a placement
    house_waived: int  # on how many of its turns the house rules would have left no placement


@struct
class Secrets(Struct):
    """The parts of each turn's record that would reveal a hand."""

    drawn: SmallByTurn
    legal: LargeByTurn
    waived: SmallByTurn
    trade_offered: SmallByTurn
    trade_counter: SmallByTurn


@struct
class World(Struct):
    """A whole game: the table, every hand and the pile.

    A bot gets worlds of its own from `sample` and `copy_of`, and plays in them with `answer`.
    """

    hands: Annotated[Row[Hand], Hand * MAX_SEATS]
    pile: SmallByTurn  # the whole deck: the hands by seat, then the draws, then unplayed tiles
    drawn: int  # how many tiles have left the pile
    secrets: Secrets
    table: Table
