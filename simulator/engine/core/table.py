"""Change the table: clear it, copy it, place a tile, put a smartie on a tile, or pick a colour.

Each change keeps the areas, the open spots and the area points up to date. Nothing here checks that
a change is legal, or knows whose turn it is: see `referee.py` and `turns.py`.
"""

from simulator.engine.core.areas import (
    add_pieces,
    correct_pulls,
    count_all_pulls,
    kind_at,
    label_range,
    remove_pieces,
)
from simulator.engine.core.grid import (
    BLOCKED,
    CELLS,
    CONTACTS_ADDED,
    CORNER,
    NEARBY,
    ORIGIN,
    OVERLAPPING,
    STRIDE,
    TOUCHING,
    WORD_INCREMENT,
    contacts_in,
    covered_in,
    kinds_beside,
    spot_at,
)
from simulator.engine.core.scoring import count_neutral_points, store_area_points
from simulator.engine.core.state import COLOUR, SECURE, Settings, Status, Table
from simulator.engine.core.tiles import (
    NUMBER_OF,
    face_bits,
)
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import WIDTH, spread, store
from simulator.engine.native.structs import Lookup, clear, copy_items, copy_struct

_MARGIN = 2  # a tile changes words this far to its left and above it
_NO_WORDS = Lookup([0] * WIDTH, "uint32")


@kernel
def clear_table(table: Table, rules: Settings) -> None:
    """Reset a table for a new game under these rules."""
    now = table.now
    _wipe_grid(table, now)
    for kind in range(4):
        first, end = label_range(table, kind)
        for start in range(first, end + 1, WIDTH):
            store(table.size, start, spread(0))
            store(table.pull, start, spread(0))
    clear(now)
    clear(table.history)
    clear(table.past_points)
    clear(table.lays)
    clear(table.match_bits)
    clear(table.stacks)
    copy_struct(table.rules, rules)
    copy_struct(now.unplaced, rules.deck)
    for seat in range(rules.players):
        now.smarties[seat] = rules.smarties[seat]
        now.held[seat] = rules.hand_size
    for side in range(3):
        now.colour[side] = side + 1
    table.lays[0] = ORIGIN
    now.lay_count = 1


@inline
def _wipe_grid(table: Table, used: Status) -> None:
    for y in range(used.top - _MARGIN, used.bottom + _MARGIN):
        for x in range(used.left - _MARGIN, used.right + _MARGIN, WIDTH):
            store(table.cells, spot_at(x, y), spread(0))
            store(table.labels, spot_at(x, y), spread(0))
            copy_items(table.words, spot_at(x, y), _NO_WORDS, 0, WIDTH)


@kernel
def copy_table(target: Table, source: Table) -> None:
    """Copy a table. Searches do this often, so it skips the memory that neither table uses."""
    old, new = target.now, source.now
    left, right = min(old.left, new.left), max(old.right, new.right)
    for y in range(min(old.top, new.top) - _MARGIN, max(old.bottom, new.bottom) + _MARGIN):
        for x in range(left - _MARGIN, right + _MARGIN, WIDTH):
            cell = spot_at(x, y)
            copy_items(target.labels, cell, source.labels, cell, WIDTH)
            copy_items(target.cells, cell, source.cells, cell, WIDTH)
            copy_items(target.words, cell, source.words, cell, WIDTH)
    for kind in range(1, 4):
        first, end = label_range(source, kind)
        for start in range(first, max(end, label_range(target, kind)[1]), WIDTH):
            copy_items(target.size, start, source.size, start, WIDTH)
            copy_items(target.pull, start, source.pull, start, WIDTH)
    copy_items(target.lays, 0, source.lays, 0, new.lay_count)
    copy_items(target.match_bits, 0, source.match_bits, 0, new.lay_count)
    copy_items(target.stacks, 0, source.stacks, 0, new.stack_count)
    if source.rules.ranks_areas:
        copy_struct(target.ranking, source.ranking)
    copy_items(target.past_points, 0, source.past_points, 0, 3 * new.placed)
    copy_struct(target.rules, source.rules)
    copy_struct(target.history, source.history)
    copy_struct(old, new)


@inline
def coordinates(table: Table, spot: int) -> tuple[int, int]:
    """Return (x, y) for a spot on or beside the table, as from `open_spot` or `spot_at`."""
    require(0 <= spot < CELLS)
    left = table.now.left - _MARGIN
    y = (spot - ORIGIN - left) // STRIDE
    return spot - ORIGIN - y * STRIDE, y


@inline
def tiles_fit_turn(table: Table) -> bool:
    """Return whether the number of tiles fits the turn and the phase. A draft may have more."""
    return table.now.placed == table.now.turn + (COLOUR <= table.now.phase <= SECURE)


@inline
def face_at(table: Table, spot: int) -> int:
    """Return the four pieces that show in a spot, as a face."""
    face = 0
    for corner in range(4):
        face |= face_bits(1 << corner, kind_at(table, spot + CORNER[corner]))
    return face


@inline
def tiles_under(table: Table, spot: int) -> int:
    """Return how many tiles show in a spot, which must be fully covered and free of smarties."""
    a, b = table.cells[spot] >> 2, table.cells[spot + 1] >> 2
    c, d = table.cells[spot + STRIDE] >> 2, table.cells[spot + STRIDE + 1] >> 2
    return 1 if a == d else 4 - int(a == b) - int(c == d) - int(a == c) - int(b == d)


@kernel
def place(table: Table, spot: int, face: int) -> None:
    """Lay a face in an open spot, or stack it there with a smartie on top."""
    now, history, turn = table.now, table.history, table.now.placed
    stacked = table.cells[spot] != 0
    x, y = coordinates(table, spot)
    history.x[turn], history.y[turn] = x, y
    history.face[turn], history.stacked[turn], history.visible[turn] = NUMBER_OF[face], stacked, 4
    if stacked:
        _add_to_words(table, spot, face_at(table, spot), -1)
        _add_to_words(table, spot, face, 1)
        remove_pieces(table, spot)
        put_smartie(table, turn)
    else:
        _add_to_words(table, spot, face, 1)
        now.visible += 4
        now.left, now.right = min(now.left, x), max(now.right, x + 1)
        now.top, now.bottom = min(now.top, y), max(now.bottom, y + 1)
    now.placed += 1
    joined = add_pieces(table, spot, face)
    _update_lays(table)
    if not stacked:
        _open_lays(table, spot)
        _open_stacks(table, spot)
    if table.rules.contacts_by_piece:
        correct_pulls(table, spot, stacked | (joined >> now.colour[2] & 1 != 0))
    count_neutral_points(table)
    store_area_points(table)


@inline
def _add_to_words(table: Table, spot: int, face: int, times: int) -> None:
    given = 21 * NUMBER_OF[face]
    for i in range(21):
        table.words[spot + NEARBY[i]] += times * WORD_INCREMENT[given + i]


@inline
def _update_lays(table: Table) -> None:
    """Drop the lay spots that a new tile overlaps, and update the match bits of the rest."""
    count = 0
    for i in range(table.now.lay_count):
        spot = table.lays[i]
        word = table.words[spot]
        table.lays[count], table.match_bits[count] = spot, kinds_beside(word)
        count += covered_in(word) == 0
    table.now.lay_count = count


@inline
def _open_lays(table: Table, laid: int) -> None:
    """Append the empty spots that reach `min_contacts` because of the tile just laid."""
    count, needed = table.now.lay_count, table.rules.min_contacts
    # Only the spots in line with the tile get two contacts, and only those lie at even offsets.
    halves = int(table.rules.half_offsets)
    for i in range(12):
        spot, given = laid + TOUCHING[i], CONTACTS_ADDED[i]
        word = table.words[spot]
        table.lays[count], table.match_bits[count] = spot, kinds_beside(word)
        spare = contacts_in(word) - needed
        count += (spare >= 0) & (spare < (2 if given == 2 else halves))
    table.now.lay_count = count


@inline
def _open_stacks(table: Table, laid: int) -> None:
    """Append the spots that the tile just laid has made available for stacking."""
    count, needed = table.now.stack_count, table.rules.stack_min_tiles
    for i in range(9):
        spot = laid + OVERLAPPING[i]
        # Any spot but the tile's own lies on at least two tiles, so counting is seldom needed.
        tiles = 1 if spot == laid else 2 if needed <= 2 else tiles_under(table, spot)
        table.stacks[count] = spot
        count += (covered_in(table.words[spot]) == 4) & (tiles >= needed)
    table.now.stack_count = count


@kernel
def put_smartie(table: Table, turn: int) -> None:
    """Put a smartie on the tile placed on this turn, and close the spots that overlap it."""
    table.history.marked[turn] = 1
    marked = spot_at(table.history.x[turn], table.history.y[turn])
    for i in range(9):
        table.words[marked + OVERLAPPING[i]] |= BLOCKED
    count = 0
    for i in range(table.now.stack_count):
        spot = table.stacks[i]
        table.stacks[count] = spot
        count += covered_in(table.words[spot]) == 4
    table.now.stack_count = count


@inline
def can_secure(table: Table, turn: int) -> bool:
    """Return whether the tile placed on a turn, 0 to 95, has no smartie and still shows a piece."""
    return (table.history.marked[turn] == 0) & (table.history.visible[turn] > 0)


@kernel
def pick_colour(table: Table, kind: int) -> None:
    """Give a free kind to the next side. The second pick also settles the third kind."""
    now = table.now
    has_placed = now.placed > now.picked  # a bot may try a colour before its tile
    for side in range(now.picked + 1, 3):
        if now.colour[side] == kind:
            now.colour[side] = now.colour[now.picked]
    now.colour[now.picked] = kind
    now.picked += 1
    if now.picked == 2:
        now.picked = table.rules.sides
        now.sign[now.colour[0]], now.sign[now.colour[1]] = 1, -1
        count_all_pulls(table)
        count_neutral_points(table)
    if has_placed:
        store_area_points(table)


@inline
def colour_is_free(table: Table, kind: int) -> bool:
    """Return whether a kind, 1 to 3, may still be picked as a colour."""
    require(1 <= kind <= 3)
    return table.now.picked == 0 or (table.now.picked == 1 and kind != table.now.colour[0])
