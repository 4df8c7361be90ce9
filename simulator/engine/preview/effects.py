"""Preview what the house rules would do after each placement.

A rule can be any function of the table, so it is called for one lane after another. What it may
read of the areas is first worked out for all lanes at once.
"""

from simulator.engine.core.effects import ask_rules, end_of_round
from simulator.engine.core.house import GAME_OVER, POINTS, SMARTIES_GAINED, STARTING_SEAT, house_at
from simulator.engine.core.limits import MAX_SMARTIES
from simulator.engine.core.state import RANKS, Table
from simulator.engine.native.checks import require
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import (
    WIDTH,
    Lanes,
    bits_of,
    load,
    maximum,
    minimum,
    numbered,
    spread,
    store,
    where,
)
from simulator.engine.native.primitives import lowest_bit, unlikely
from simulator.engine.native.structs import Row
from simulator.engine.preview.fans import Corners, Fan
from simulator.engine.preview.previews import (
    Scores,
    Surveyed,
    area_before,
    area_left,
    area_points_after,
    areas_near,
    sizes_made,
)


@inline
def no_points() -> Scores:
    return spread(0), spread(0), spread(0)


@inline
def house_points_after(table: Table, site: Surveyed, fan: Fan, wanted: Lanes) -> Scores:
    """Return the house points of sides 0, 1 and 2 after each face of a fan is placed.

    Only the lanes in the mask `wanted` are computed, and the rest hold 0. Each of them costs a call
    of every house rule that gives points.
    """
    require(_is_in_order(fan))
    if unlikely(table.rules.gives_points):
        return _ask_after(table, site, fan, wanted, POINTS, table.now.placed)
    return no_points()


@inline
def final_house_points_after(table: Table, site: Surveyed, fan: Fan, wanted: Lanes) -> Scores:
    """Return `house_points_after` as `final_house_points` counts them: as at the game's end."""
    require(_is_in_order(fan))
    if unlikely(table.rules.gives_points):
        is_timed = house_at(table.rules.house).reads_turn
        turn = table.rules.turns - 1 if is_timed else table.now.placed
        return _ask_after(table, site, fan, wanted, POINTS, turn)
    return no_points()


@inline
def smarties_gained_after(table: Table, site: Surveyed, fan: Fan, wanted: Lanes) -> Lanes:
    """Return the smarties that the house rules would give for each face in the mask `wanted`."""
    require(_is_in_order(fan))
    if unlikely(table.rules.gives_smarties) and table.now.placed:
        return _ask_after(table, site, fan, wanted, SMARTIES_GAINED, table.now.placed)[0]
    return spread(0)


@inline
def would_end_after(table: Table, site: Surveyed, fan: Fan, wanted: Lanes) -> Lanes:
    """Return the mask of the faces in `wanted` after which `would_end` is true."""
    require(_is_in_order(fan))
    if unlikely(table.rules.ends_game) and table.now.placed and table.now.picked > 1:
        return _ask_after(table, site, fan, wanted, GAME_OVER, table.now.placed)[0] > 0
    return spread(0)


@inline
def next_starter_after(table: Table, site: Surveyed, fan: Fan, wanted: Lanes) -> Lanes:
    """Return what `next_starter` would be after each face in the mask `wanted`."""
    require(_is_in_order(fan))
    rules = table.rules
    last = min(end_of_round(table, table.now.placed), rules.turns - 1)
    if unlikely(rules.sets_order) and table.now.picked > 1 and last < rules.turns - 1:
        return _ask_after(table, site, fan, wanted, STARTING_SEAT, last)[0]
    return spread(rules.seat_on[last + 1])


@inline
def _is_in_order(fan: Fan) -> bool:
    return (fan.first.side == 0) & (fan.second.side == 1) & (fan.third.side == 2)


@kernel
def _ask_after(
    table: Table, site: Surveyed, fan: Fan, wanted: Lanes, which: int, turn: int
) -> Scores:
    """Return the totals of one of the rules' functions, which sees `turn` as the table's."""
    house, question, now = house_at(table.rules.house), site.question, table.now
    spots = WIDTH if site.spot else now.lay_count - site.start
    wanted &= (fan.faces != 0) & (numbered() < spots)
    if not bits_of(wanted):
        return no_points()
    question.is_preview, question.spot, question.start = True, site.spot, site.start
    store(question.faces, 0, fan.faces)
    at, is_one_answer = lowest_bit(bits_of(wanted)), not house.by_spot
    if is_one_answer and house.by_face:
        is_one_answer = not bits_of(wanted & (fan.faces != question.faces[at]))
    question.asked = 1 << at if is_one_answer else bits_of(wanted)
    if house.reads_scores:
        area_points = area_points_after(table, site, fan)
        for side in range(3):
            store(question.area_points, WIDTH * side, area_points[side])
    store(question.gained, 0, spread(0))
    needs_gain = table.rules.gives_smarties and now.placed > 0
    while True:
        question.rows = 0
        if table.rules.ranks_areas:
            _rank_after(table, site, fan, fan.first, house.depth[0])
            _rank_after(table, site, fan, fan.second, house.depth[1])
            _rank_after(table, site, fan, fan.third, house.depth[2])
        question.turn = now.placed if needs_gain else turn
        ask_rules(table, question, SMARTIES_GAINED if needs_gain else which)
        if question.wanted_kind:
            for side in range(3):
                if now.colour[side] == question.wanted_kind:
                    house.depth[side] = question.wanted_depth
        elif needs_gain:
            paid = table.cells[site.spot] != 0
            room = MAX_SMARTIES - now.smarties[table.rules.seat_on[now.placed]] + paid
            store(question.gained, 0, minimum(load(question.totals, 0), room))
            needs_gain = False
            if which == SMARTIES_GAINED:
                store(question.totals, 0, load(question.gained, 0))
                break
        else:
            break
    totals = question.totals
    if is_one_answer:
        return wanted & totals[at], wanted & totals[WIDTH + at], wanted & totals[2 * WIDTH + at]
    return load(totals, 0), load(totals, WIDTH), load(totals, 2 * WIDTH)


@inline
def _rank_after(table: Table, site: Surveyed, fan: Fan, corners: Corners, depth: int) -> None:
    """Work out how many areas of one kind each placement would leave, and the `depth` largest."""
    question, kind = site.question, table.now.colour[corners.side]
    question.depth[kind] = depth
    if depth == 0:
        return
    sizes, row, near = question.sizes, RANKS * (kind - 1), areas_near(site, corners)
    count, first = spread(table.ranking.count[kind]), WIDTH * (question.rows + 1)
    is_stack = table.cells[site.spot] != 0
    for rank in range(depth + near):  # so many that `depth` remain without the nearby areas
        store(sizes, first + WIDTH * rank, spread(table.ranking.sizes[row + 1 + rank]))
    for index in range(near):
        size = area_before(site, corners, index).size
        if not is_stack:  # A lay either joins an area, or leaves it as it is.
            size &= area_left(site, fan, corners, index).size == 0
        count, here = count + (size > 0), load(sizes, first)
        for at in range(first, first + WIDTH * (depth + near - index - 1), WIDTH):
            below = load(sizes, at + WIDTH)
            store(sizes, at, where(here > size, here, below))
            here = below
    for index in range(near if is_stack else 0):
        count -= _insert(sizes, first, depth, area_left(site, fan, corners, index).size)
    made, other = sizes_made(site, corners)
    count -= _insert(sizes, first, depth, made)
    if corners.diagonal:
        count -= _insert(sizes, first, depth, other)
    store(sizes, first - WIDTH, count)
    question.first_row[kind], question.rows = question.rows, question.rows + 1 + depth


@inline
def _insert(sizes: Row[int], first: int, depth: int, size: Lanes) -> Lanes:
    """Insert a size into each lane's sorted sizes. Return the mask of the lanes that have one."""
    moving = size
    for at in range(first, first + WIDTH * depth, WIDTH):
        here = load(sizes, at)
        store(sizes, at, maximum(here, moving))
        moving = minimum(here, moving)
    return size > 0
