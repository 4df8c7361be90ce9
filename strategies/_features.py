"""The features of a position just after a seat has placed its tile, and their weights.

A position's *worth* is the weighted sum of its features. Only differences in worth mean anything:
they predict differences in the final margin. The `describe_*` functions each write some features
into a row of zeros. Throughout, `stacks` is false for a bot that plays with `stack=false`.
"""

from typing import NamedTuple

from simulator import api
from simulator.api import Areas, Hand, Lanes, Row, Table

NAMES = (
    # The largest areas, handicaps included. Only three players have a trailing rival.
    "own_area",
    "leading_rival_area",
    "trailing_rival_area",
    # With neutral scoring, sums over the neutral areas: see `neutral_features`.
    "neutral_held",
    "neutral_safe",
    "neutral_small_safe",
    "neutral_count",
    "neutral_lean",
    # Without it, sums over each colour's areas: see `bulk`.
    "own_bulk",
    "rival_bulk",
    # Smarties that can still be spent, counted up to each of SMARTIE_CAPS.
    *(f"{whose}_smarties_{cap}" for whose in ("own", "next") for cap in (1, 3, 6, 12)),
    "partner_smarties",
    "other_smarties",
    # All of the seat's smarties, also those that it will have no turn to stack with.
    "own_hoard",
    # Sums over the tiles kept in hand.
    "kept_own",
    "kept_own_squared",
    "kept_rival",
    "kept_rival_squared",
    "kept_own_by_rival",
    "kept_diagonal",
    # Whether the seat has a smartie, and the game's last turn that allows a stack.
    "own_last_stack",
    "next_last_stack",
    # Whether it has a smartie, but may not stack on its next turn.
    "own_held_back",
    # The lead in `final_house_points`. This weight is added to their face value.
    "house_lead",
    # 1 or -1 if a house rule now ends the game in a win or a loss. See `_house.ENDING`.
    "game_ends",
    # Whether a house rule would now let our side play last in the next round.
    "last_word",
    # No features, but switches that learning can set. For the first, see `_house.spares_rules`.
    "asks_everywhere",
    "never_secures",
    # What a tile could gain next, in sixteenths of a point. From here on, full weights only.
    *(
        f"{whose}_{action}_{measure}"
        for whose in ("our", "their")
        for action in ("lay", "stack")
        for measure in ("best", "breadth")
    ),
    "our_move",
    "their_move",
    "our_kept_lay",
    "our_kept_move",
    # Some of those again, but only if our side moves next, or if the rivals move twice in a row.
    *(f"again_{name}" for name in ("our_move", "our_kept_move", "their_move")),
    *(f"twice_{name}" for name in ("their_move", "their_lay_breadth", "their_stack_breadth")),
    # The best gain at a second spot, and the areas that may yet become the largest.
    "our_second_stack",
    "their_second_stack",
    "their_second_lay",
    "own_spread",
    "rival_spread",
    # The house points that the next rival's best stack would gain it.
    "their_stack_house",
    # In sixteenths, the share of tiles with which the next rival can end the game and win.
    "their_finish",
)
COUNT = len(NAMES)

# Indices into NAMES. Where several features belong together, the index is that of the first.
OWN_AREA = NAMES.index("own_area")
LEADING_RIVAL = NAMES.index("leading_rival_area")
TRAILING_RIVAL = NAMES.index("trailing_rival_area")
NEUTRAL = NAMES.index("neutral_held")
OWN_BULK, RIVAL_BULK = NAMES.index("own_bulk"), NAMES.index("rival_bulk")
OWN_SMARTIES, NEXT_SMARTIES = NAMES.index("own_smarties_1"), NAMES.index("next_smarties_1")
PARTNER_SMARTIES, OTHER_SMARTIES = NAMES.index("partner_smarties"), NAMES.index("other_smarties")
HOARD, KEPT = NAMES.index("own_hoard"), NAMES.index("kept_own")
OWN_LAST, NEXT_LAST = NAMES.index("own_last_stack"), NAMES.index("next_last_stack")
HELD_BACK, HOUSE_LEAD = NAMES.index("own_held_back"), NAMES.index("house_lead")
GAME_ENDS, LAST_WORD = NAMES.index("game_ends"), NAMES.index("last_word")
ASKS_EVERYWHERE, NEVER_SECURES = NAMES.index("asks_everywhere"), NAMES.index("never_secures")
OUR_LAY, OUR_STACK = NAMES.index("our_lay_best"), NAMES.index("our_stack_best")
THEIR_LAY, THEIR_STACK = NAMES.index("their_lay_best"), NAMES.index("their_stack_best")
OUR_MOVE, THEIR_MOVE = NAMES.index("our_move"), NAMES.index("their_move")
OUR_KEPT_LAY, OUR_KEPT_MOVE = NAMES.index("our_kept_lay"), NAMES.index("our_kept_move")
AGAIN, TWICE = NAMES.index("again_our_move"), NAMES.index("twice_their_move")
OUR_SECOND_STACK = NAMES.index("our_second_stack")
THEIR_SECOND_STACK = NAMES.index("their_second_stack")
THEIR_SECOND_LAY = NAMES.index("their_second_lay")
OWN_SPREAD, RIVAL_SPREAD = NAMES.index("own_spread"), NAMES.index("rival_spread")
THEIR_HOUSE, THEIR_FINISH = NAMES.index("their_stack_house"), NAMES.index("their_finish")
QUICK_COUNT = OUR_LAY

SMARTIE_CAPS = api.Lookup((1, 3, 6, 12))
POINT = api.POINT  # one point, in the unit of worths and weights
MAX_TURNS = 96
LANE_SHIFT = 3  # Lanes hold 16 bits, so worths in them are shifted right by this many bits.


class Weights(NamedTuple):
    """The weights for one turn: COUNT quick weights, followed by COUNT full weights."""

    values: Row[int]  # for every number of turns left
    start: int  # where this turn's begin


@api.inline
def weights_for(all_weights: Row[int], table: Table) -> Weights:
    return Weights(all_weights, api.turns_left(table) * 2 * COUNT)


@api.inline
def quick_weight(weights: Weights, feature: int) -> int:
    return weights.values[weights.start + feature]


@api.inline
def to_lanes(worth: int) -> int:
    """Round a worth to the lanes' unit."""
    return (worth + (1 << LANE_SHIFT - 1)) >> LANE_SHIFT


@api.inline
def full_worth(features: Row[int], weights: Weights) -> int:
    """Return the sum of the features times their full weights."""
    worth = 0
    for feature in range(COUNT):
        worth += weights.values[weights.start + COUNT + feature] * features[feature]
    return worth


@api.inline
def _clamped(pull: Lanes, limit: int) -> Lanes:
    return api.maximum(api.minimum(pull, limit), -limit)


@api.inline
def neutral_features(areas: Areas) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """Return the five `neutral_*` features of each area, as side 0 sees them.

    Until late in the game, spare contacts count for far more than who holds an area now.
    """
    size, pull = areas.size, areas.pull & (areas.size > 0)
    held, safe = _clamped(pull, 1), _clamped(pull, 8)
    return size * held, size * safe, api.minimum(size, 8) * safe, held, _clamped(pull, 3)


@api.inline
def bulk(size: Lanes) -> Lanes:
    """Return size squared, or 12 times a larger size. This rewards joining small areas."""
    return api.minimum(size, 12) * size


@api.inline
def area_score(table: Table, side: int) -> int:
    return api.largest_area(table, side) + api.handicap(table, side)


@api.inline
def rival_scores(table: Table, side: int) -> tuple[int, int]:
    """Return the `area_score` of the leading rival, and that of the other rival or else 0."""
    one = area_score(table, 1 if side == 0 else 0)
    if api.sides(table) == 2:
        return one, 0
    other = area_score(table, 1 if side == 2 else 2)
    return max(one, other), min(one, other)


@api.kernel
def describe_areas(features: Row[int], table: Table, side: int) -> None:
    features[OWN_AREA] = area_score(table, side)
    features[LEADING_RIVAL], features[TRAILING_RIVAL] = rival_scores(table, side)
    for batch in range(api.area_batches(table)):
        if api.neutral_scoring_is_on(table):
            each = neutral_features(api.areas_of(table, 2, batch))
            for i in range(5):
                features[NEUTRAL + i] += api.total(each[i]) * (1 - 2 * side)
        else:
            for other in range(api.sides(table)):
                total = api.total(bulk(api.areas_of(table, other, batch).size))
                features[OWN_BULK if other == side else RIVAL_BULK] += total


@api.inline
def next_rival(table: Table) -> int:
    """Return the next seat to play that is not on the side on turn, if one still plays."""
    turn, side = api.turn(table) + 1, api.side_of(table, api.seat_on(table, api.turn(table)))
    while turn <= _last_turn(table) and api.side_of(table, api.seat_on(table, turn)) == side:
        turn += 1
    return api.seat_on(table, turn)


@api.kernel
def describe_spread(features: Row[int], table: Table, side: int) -> None:
    """Sum the `bulk` of the areas that are smaller than their colour's largest."""
    for batch in range(api.area_batches(table)):
        for other in range(api.sides(table)):
            size = api.areas_of(table, other, batch).size
            smaller = size & (size < api.largest_area(table, other))
            features[OWN_SPREAD if other == side else RIVAL_SPREAD] += api.total(bulk(smaller))


@api.inline
def _last_turn(table: Table) -> int:
    return api.turn(table) + api.turns_left(table)


@api.kernel
def _spendable(table: Table, seat: int) -> int:
    """Count the smarties that the seat will have turns to stack with, after this turn."""
    limit = min(api.smarties(table, seat), api.turns_left_to(table, seat))
    if not api.house_rules_forbid(table):
        return limit if api.stacking_is_on(table) else 0
    turn, chances = api.turn(table) + 1, 0
    while turn <= _last_turn(table) and chances < limit:
        chances += api.seat_on(table, turn) == seat and api.stacks_allowed_on(table, turn)
        turn += 1
    return chances


@api.kernel
def _last_to_stack(table: Table) -> int:
    """Return the seat of the last future turn that allows a stack, or NONE."""
    for turn in range(_last_turn(table), api.turn(table), -1):
        if api.stacks_allowed_on(table, turn):
            return api.seat_on(table, turn)
    return api.NONE


@api.inline
def _is_held_back(table: Table, seat: int) -> bool:
    """Return whether the seat has another turn, and may not stack on it."""
    for turn in range(api.turn(table) + 1, _last_turn(table) + 1):
        if api.seat_on(table, turn) == seat:
            return not api.stacks_allowed_on(table, turn)
    return False


@api.kernel
def describe_smarties(features: Row[int], table: Table, seat: int, stacks: bool) -> None:
    rival, features[HOARD] = next_rival(table), api.smarties(table, seat)
    for other in range(api.players(table)):
        smarties = _spendable(table, other) if stacks or other != seat else 0
        if other == seat or other == rival:  # noqa: SIM109 - a tuple compiles slowly
            first = OWN_SMARTIES if other == seat else NEXT_SMARTIES
            for i in range(4):
                features[first + i] = min(smarties, SMARTIE_CAPS[i])
        else:
            partner = api.side_of(table, other) == api.side_of(table, seat)
            features[PARTNER_SMARTIES if partner else OTHER_SMARTIES] = min(smarties, 6)
    last = _last_to_stack(table)
    if last == seat:
        features[OWN_LAST] = features[OWN_SMARTIES]
    if last == rival:
        features[NEXT_LAST] = features[NEXT_SMARTIES]
    if _is_held_back(table, seat):
        features[HELD_BACK] = features[OWN_SMARTIES]


@api.kernel
def smartie_price(table: Table, weights: Weights, seat: int) -> int:
    """Return the quick worth that the seat loses by spending one smartie."""
    smarties, price = api.smarties(table, seat), 0
    if _spendable(table, seat) == smarties:
        for i in range(4):
            price += quick_weight(weights, OWN_SMARTIES + i) if smarties <= SMARTIE_CAPS[i] else 0
        if smarties == 1 and _last_to_stack(table) == seat:
            price += quick_weight(weights, OWN_LAST)
    return max(price, 0) + quick_weight(weights, HOARD)


@api.inline
def _tile_features(table: Table, side: int, tile: int) -> tuple[int, int, int, int, int, int]:
    ours = api.corners_of(tile, api.colour(table, side))
    own = api.count_bits(ours)
    rival = api.count_bits(api.corners_of(tile, api.colour(table, 1 if side == 0 else 0)))
    if api.sides(table) == 3:
        rival = max(rival, 4 - own - rival)
    diagonal = int((ours == 0b0110) | (ours == 0b1001))
    return own, own * own, rival, rival * rival, own * rival, diagonal


@api.kernel
def tile_worth(table: Table, weights: Weights, side: int, tile: int) -> int:
    """Return the quick worth to a side of holding this tile."""
    features, worth = _tile_features(table, side, tile), 0
    for i in range(6):
        worth += quick_weight(weights, KEPT + i) * features[i]
    return worth


@api.kernel
def describe_hand(features: Row[int], table: Table, hand: Hand, played: int) -> None:
    """Sum the features of the tiles in hand, leaving out one copy of the tile `played`."""
    tiles, side = api.tiles_in(hand), api.side_of(table, api.seat(hand))
    while tiles:
        tile = api.lowest_bit(tiles)
        tiles &= tiles - 1
        each = _tile_features(table, side, tile)
        for i in range(6):
            features[KEPT + i] += each[i] * (api.copies_in(hand, tile) - (tile == played))
