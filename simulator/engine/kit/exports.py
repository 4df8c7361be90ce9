"""The names that `simulator.api` takes from the engine. To export another, import it here.

The last line replaces each kernel by a copy that checks its arguments: see `native/checks.py`.
"""
# mypy: implicit-reexport
# ruff: noqa: F401

from simulator.engine.core.areas import kind_at
from simulator.engine.core.effects import final_house_points, next_starter, would_end
from simulator.engine.core.grid import spot_at
from simulator.engine.core.placements import (
    face_in,
    legal_faces,
    nth_placement,
    open_spot,
    placement_of,
    spot_count,
    spot_in,
)
from simulator.engine.core.samples import unseen_copies
from simulator.engine.core.scoring import lead_now, score, winners
from simulator.engine.core.state import (
    ACCEPT,
    COLOUR,
    COUNTER,
    OFFER,
    OVER,
    PLACE,
    SECURE,
    Hand,
    Table,
    World,
)
from simulator.engine.core.table import can_secure, colour_is_free, coordinates
from simulator.engine.core.tiles import NONE, TILE_TYPES, faces_of, tile_of
from simulator.engine.core.trades import can_offer_to, offer_of
from simulator.engine.kit.guests import POINT
from simulator.engine.kit.mind import (
    DRAFTS,
    MOST_WEIGHTS,
    WORKSPACE,
    WORLDS,
    Draft,
    Mind,
    answer,
    best_scoring,
    chance,
    copy_of,
    draft_of,
    draw,
    draw_bit,
    hand_of,
    notes,
    parameter,
    pick_colour,
    place,
    remember,
    remembered,
    sample,
    secure,
    survey,
    survey_shore,
    table_of,
    weights,
    workspace,
)
from simulator.engine.kit.queries import (
    announced,
    area_batches,
    areas_of,
    colour,
    copies_in,
    corners_of,
    faces_in,
    handicap,
    house_points,
    house_points_are_on,
    house_rules_end_games,
    house_rules_forbid,
    house_rules_give_smarties,
    house_rules_read_cells,
    house_rules_set_order,
    is_stack,
    largest_area,
    legal_count,
    match_waived,
    neutral_scoring_is_on,
    own_turns_left,
    phase,
    players,
    seat,
    seat_asked,
    seat_on,
    side_of,
    sides,
    smarties,
    stacking_is_on,
    stacks_allowed_on,
    tile_offered,
    tiles_held,
    tiles_in,
    tiles_placed,
    trading_partner,
    turn,
    turn_under,
    turns_left,
    turns_left_to,
    with_tile_value,
)
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.compiler import with_checks as _checked
from simulator.engine.native.lanes import (
    WIDTH,
    Lanes,
    best_of_four,
    bits_of,
    highest,
    lane,
    maximum,
    minimum,
    numbered,
    spread,
    total,
    where,
)
from simulator.engine.native.primitives import count_bits, lowest_bit
from simulator.engine.native.structs import Lookup, Row, scratch
from simulator.engine.preview.effects import (
    final_house_points_after,
    house_points_after,
    next_starter_after,
    smarties_gained_after,
    would_end_after,
)
from simulator.engine.preview.fans import Corners, Fan, fan_of
from simulator.engine.preview.previews import (
    Areas,
    area_before,
    area_left,
    areas_near,
    largest_after,
    neutral_made,
    sizes_made,
)
from simulator.engine.preview.scores import (
    lead_of,
    scores_after,
)
from simulator.engine.preview.shores import Shore, fits_shore, shore_spots
from simulator.engine.preview.sites import Site

globals().update({name: _checked(name, each) for name, each in globals().items() if name[0] != "_"})
