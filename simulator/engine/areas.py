"""Keep every area's size and pull up to date as pieces come and go."""

from ctypes import c_int32
from typing import Annotated

from simulator.engine.grid import ACROSS, AROUND_BITS, CORNER, EDGE_OF_BIT, ORIGIN, STEP, STRIDE
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import WIDTH, bits_of, load, store, where
from simulator.engine.native.primitives import lowest_bit
from simulator.engine.native.structs import Row, Struct, struct
from simulator.engine.state import PIECES, ByPiece, Table
from simulator.engine.tiles import kind_in


@struct
class Queue(Struct):
    cells: Annotated[Row[int], c_int32 * PIECES]


@struct
class Marks(Struct):
    of: ByPiece


@inline
def kind_at(table: Table, cell: int) -> int:
    return table.cells[cell] & 3


@inline
def piece_at(table: Table, cell: int) -> int:
    return table.cells[cell] >> 2


@inline
def area_at(table: Table, cell: int) -> int:
    return table.area_of[table.cells[cell] >> 2]


@inline
def pieces_end(table: Table) -> int:
    return 4 * (table.now.placed + 1)


@inline
def cell_of(table: Table, piece: int) -> int:
    turn = (piece >> 2) - 1
    return ORIGIN + STRIDE * table.history.y[turn] + table.history.x[turn] + CORNER[piece & 3]


@inline
def relabel(table: Table, old: int, new: int) -> None:
    # A pass over all labels beats walking the area: it has no branch to mispredict.
    for start in range(0, pieces_end(table), WIDTH):
        labels = load(table.area_of, start)
        store(table.area_of, start, where(labels == old, new, labels))


@inline
def join(table: Table, one: int, other: int) -> None:
    """Merge two touching areas of one kind. The first label survives."""
    table.size[one] += table.size[other]
    table.pull[one] += table.pull[other]
    table.size[other] = 0
    relabel(table, other, one)


@inline
def add_pieces(table: Table, spot: int, face: int) -> None:
    """Put the pieces of the newest tile into the four empty cells of a spot."""
    first, sign = 4 * table.now.placed, table.now.sign
    for corner in range(4):
        piece, kind = first + corner, kind_in(face, corner)
        sideways, upright = kind_in(face, corner ^ 1), kind_in(face, corner ^ 2)
        area = first + _leader(face, corner)
        table.cells[spot + CORNER[corner]] = piece << 2 | kind
        table.kind[piece] = kind
        table.area_of[piece] = area
        table.size[area] += 1
        table.pull[area] += sign[sideways] + sign[upright]
    for edge in range(8):
        outside = spot + ACROSS[edge]
        table.pull[area_at(table, outside)] += sign[table.kind[first + edge % 4]]
        table.pull[table.area_of[first + edge % 4]] += sign[kind_at(table, outside)]
    matches = table.words[spot] & face * 0x1001
    while matches:
        edge = EDGE_OF_BIT[lowest_bit(matches)]
        matches &= matches - 1
        theirs, ours = area_at(table, spot + ACROSS[edge]), table.area_of[first + (edge & 3)]
        if theirs != ours:
            join(table, theirs, ours)


@inline
def _leader(face: int, corner: int) -> int:
    """The lowest corner that the face joins to this one."""
    alike = face >> 4 * (kind_in(face, corner) - 1) & 15
    return corner if alike == 0b1001 or alike == 0b0110 else lowest_bit(alike)


@kernel
def lift_pieces(table: Table, spot: int) -> None:
    """Empty the four cells of a spot, and count again the areas that this may have cut."""
    for edge in range(8):
        lifted = kind_at(table, spot + CORNER[edge % 4])
        table.pull[area_at(table, spot + ACROSS[edge])] -= table.now.sign[lifted]
    for corner in range(4):
        cell = spot + CORNER[corner]
        area = area_at(table, cell)
        table.history.visible[(piece_at(table, cell) >> 2) - 1] -= 1
        table.cells[cell] = table.size[area] = 0
        relabel(table, area, 0)
    queue = Queue()
    contacts = table.words[spot] & AROUND_BITS
    while contacts:
        outside = spot + ACROSS[EDGE_OF_BIT[lowest_bit(contacts)]]
        contacts &= contacts - 1
        if area_at(table, outside) == 0:
            _flood(table, queue, outside)


@kernel
def count_all_areas(table: Table) -> None:
    """Find the areas afresh, as a change of colours changes every pull."""
    for piece in range(pieces_end(table)):
        table.area_of[piece] = table.size[piece] = 0
    queue = Queue()
    for piece in range(4, pieces_end(table)):
        cell = cell_of(table, piece)
        if area_at(table, cell) == 0:
            _flood(table, queue, cell)
    if table.rules.contacts_by_piece:
        marks = Marks()
        for area in range(4, pieces_end(table)):
            _count_touching_pieces(table, marks, area)


@inline
def _flood(table: Table, queue: Queue, start: int) -> None:
    """Make an area of the unlabelled pieces that are joined to the one at `start`."""
    area, kind = piece_at(table, start), kind_at(table, start)
    table.area_of[area] = area
    queue.cells[0] = start
    done, size, pull = 0, 1, 0
    while done < size:
        cell = queue.cells[done]
        done += 1
        for step in range(4):
            beside = cell + STEP[step]
            piece = piece_at(table, beside)
            found = int((kind_at(table, beside) == kind) & (table.area_of[piece] == 0))
            pull += table.now.sign[kind_at(table, beside)]
            table.area_of[piece] |= area * found
            queue.cells[size] = beside
            size += found
    table.size[area] = size
    table.pull[area] = pull


@kernel
def recount_touching_pieces(table: Table, spot: int) -> None:
    """Where contacts are pieces, pulls do not add up: count them again in and around a spot."""
    marks = Marks()
    for corner in range(4):
        _count_touching_pieces(table, marks, area_at(table, spot + CORNER[corner]))
    for edge in range(8):
        _count_touching_pieces(table, marks, area_at(table, spot + ACROSS[edge]))


@kernel
def _count_touching_pieces(table: Table, marks: Marks, area: int) -> None:
    if (table.kind[area] != table.now.colour[2]) | (marks.of[area] == area):
        return
    marks.of[area] = area
    pull = 0
    for start in range(0, pieces_end(table), WIDTH):
        members = bits_of(load(table.area_of, start) == area)
        while members:
            cell = cell_of(table, start + lowest_bit(members))
            members &= members - 1
            for step in range(4):
                piece = piece_at(table, cell + STEP[step])
                pull += table.now.sign[table.kind[piece]] * (marks.of[piece] != area)
                marks.of[piece] = area
    table.pull[area] = pull
