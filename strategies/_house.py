"""What the house rules do, as the evaluation sees it: points, smarties, an end, and the order.

The bots know no particular rule. They ask the rules what a position or a placement would lead to.
"""

from typing import NamedTuple

from simulator import api
from simulator.api import Fan, Lanes, Row, Site, Table
from strategies import _features as f
from strategies._features import Weights, to_lanes

ENDING = 16 * f.POINT  # what it is worth to win by a house rule that ends the game
# More than these might not fit a lane.
_MAX_HOUSE_GAIN = 60  # in points
_MAX_SMARTIES_GAINED = 2
_MAX_EFFECT = 20 * f.POINT  # the worth of a smartie, of an ending, or of the last word


class HouseWeights(NamedTuple):
    """The quick weights of what the house rules do. They are not asked if `side` is NONE."""

    side: int
    point: int
    lead: int  # the `house_lead` as it is, in points, times the number of rivals
    smartie: int
    ending: int
    last_word: int


@api.inline
def house_lead(table: Table, side: int) -> int:
    """Return the side's house points minus its rivals' mean, as a worth.

    The points are those that the table would give at the end. So the bots see a delayed payoff, and
    two wordings of a rule that end in the same scores get the same play.
    """
    if not api.house_points_are_on(table):
        return 0
    points = api.final_house_points(table)
    rivals = points[0] + points[1] + points[2] - points[side]
    return f.POINT * points[side] - (f.POINT * rivals >> api.sides(table) - 2)


@api.inline
def rules_act(table: Table) -> bool:
    """Return whether any house rule does more than forbid placements."""
    gives = api.house_points_are_on(table) | api.house_rules_give_smarties(table)
    return gives | api.house_rules_end_games(table) | api.house_rules_set_order(table)


@api.inline
def spares_rules(table: Table, weights: Weights) -> bool:
    """Return whether to ask the house rules only about the placements that are best without them.

    A rule that looks at single cells is slow. If sparing it loses games, a challenger that asks
    about every placement wins, and learning goes on from there.
    """
    is_slow = api.house_rules_read_cells(table) and api.turns_left(table) > 0
    return is_slow and f.quick_weight(weights, f.ASKS_EVERYWHERE) <= 0


@api.inline
def sign_of_result(table: Table, side: int) -> int:
    """Return 1 if the side alone would win now, -1 if it would lose, and 0 for a shared win."""
    winners = api.winners(table)
    return int(winners == 1 << side) - int(not winners >> side & 1)


@api.inline
def has_last_word(table: Table, side: int, starter: int) -> bool:
    """Return whether a side plays last in a round that this seat begins."""
    return api.side_of(table, (starter or api.players(table)) - 1) == side


@api.kernel
def describe(features: Row[int], table: Table, side: int) -> None:
    features[f.HOUSE_LEAD] = house_lead(table, side) // f.POINT
    if api.would_end(table):
        features[f.GAME_ENDS] = sign_of_result(table, side)
    if api.house_rules_set_order(table):
        features[f.LAST_WORD] = has_last_word(table, side, api.next_starter(table))


@api.inline
def face_worth(features: Row[int], table: Table, side: int) -> int:
    """Return what the house rules' features are worth before any weight is learnt for them."""
    if not rules_act(table):
        return 0
    # With three sides the lead has half points, which the feature has dropped.
    points = house_lead(table, side) if api.sides(table) == 3 else f.POINT * features[f.HOUSE_LEAD]
    return points + ENDING * (16 * features[f.GAME_ENDS] - features[f.THEIR_FINISH]) // 16


@api.inline
def _limited(worth: int) -> int:
    return to_lanes(max(min(worth, _MAX_EFFECT), -_MAX_EFFECT))


@api.inline
def unasked() -> HouseWeights:
    return HouseWeights(api.NONE, 0, 0, 0, 0, 0)


@api.inline
def weights_for(table: Table, weights: Weights, seat: int) -> HouseWeights:
    if not rules_act(table):
        return unasked()
    side = api.side_of(table, seat)
    return HouseWeights(
        side,
        to_lanes(max(min(f.POINT + f.quick_weight(weights, f.HOUSE_LEAD), 2 * f.POINT), 0)),
        house_lead(table, side) * (api.sides(table) - 1) // f.POINT,
        _limited(f.smartie_price(table, weights, seat)),
        _limited(ENDING + f.quick_weight(weights, f.GAME_ENDS)),
        _limited(f.quick_weight(weights, f.LAST_WORD)),
    )


@api.inline
def point_gains(table: Table, site: Site, fan: Fan, wanted: Lanes, house: HouseWeights) -> Lanes:
    """Return the worth of each wanted placement's change to the side's `house_lead`."""
    after, rivals = api.final_house_points_after(table, site, fan, wanted), api.sides(table) - 1
    lead = after[house.side] * (rivals + 1) - after[0] - after[1] - after[2]
    gain, limit = lead - house.lead, _MAX_HOUSE_GAIN * rivals
    return api.maximum(api.minimum(gain, limit), -limit) * (house.point // rivals)


@api.kernel
def endings(table: Table, site: Site, fan: Fan, wanted: Lanes, side: int) -> Lanes:
    """Return 1 or -1 where a wanted placement ends the game with the side ahead or behind."""
    ends = api.would_end_after(table, site, fan, wanted)
    if not api.bits_of(ends):
        return ends
    lead = api.lead_of(table, side, api.scores_after(table, site, fan))
    return ends & api.maximum(api.minimum(lead, 1), -1)


@api.kernel
def gains(table: Table, site: Site, fan: Fan, wanted: Lanes, house: HouseWeights) -> Lanes:
    """Return the worth of all that the house rules would do after each wanted placement."""
    worth = api.spread(0)
    if api.house_points_are_on(table):
        worth += point_gains(table, site, fan, wanted, house)
    if api.house_rules_give_smarties(table):
        gained = api.smarties_gained_after(table, site, fan, wanted)
        worth += api.minimum(gained, _MAX_SMARTIES_GAINED) * house.smartie
    if api.house_rules_end_games(table):
        worth += endings(table, site, fan, wanted, house.side) * house.ending
    if api.house_rules_set_order(table) and house.last_word:
        starters = api.next_starter_after(table, site, fan, wanted)
        for seat in range(api.players(table)):
            worth += (starters == seat) & house.last_word * has_last_word(table, house.side, seat)
    return worth
