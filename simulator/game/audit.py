"""Check records against the rules, at the engine's speed."""

import numpy as np
from numpy.typing import ArrayLike

from simulator.engine.core.columns import Columns
from simulator.engine.kit.replays import replay_on
from simulator.errors import HouseRuleError
from simulator.game.batches import batch_for, blank_columns, filled, point_at, whole_numbers
from simulator.game.choices import reason
from simulator.game.played import Fault, MoveColumns, Played, SeatColumns
from simulator.game.rules import Rules


def replay_games(rules: Rules, seed: int, deals: ArrayLike, recorded: Played) -> Played:
    """Play the recorded actions on the true deals.

    An honest record comes back equal in every column, forfeits included. A game that breaks a rule,
    or stops early with nobody at fault, ends there as illegal, and has a `Fault`.
    """
    deals = whole_numbers(deals)
    played = blank_columns(rules, len(deals))
    recorded = shaped_like(recorded, played)
    script, faults = Columns(), []
    with batch_for(rules, seed, deals) as batch:
        point_at(batch.columns, played)
        point_at(script, recorded)
        now = batch.game.table.now
        try:
            while broken := replay_on(batch, script):
                why = reason(broken, rules)
                faults.append(Fault(script.games - 1, now.asked, now.turn, "illegal", why))
        except HouseRuleError as error:
            raise error.in_game(script.games) from None
        return filled(played, batch.columns, faults)


def shaped_like(recorded: Played, blank: Played) -> Played:
    """The compiled replay trusts the columns' types and lengths."""
    turns = np.ascontiguousarray(recorded.turns, blank.turns.dtype)
    seats, moves = (
        [np.ascontiguousarray(given, like.dtype).ravel() for given, like in zip(*pair, strict=True)]
        for pair in ((recorded.seats, blank.seats), (recorded.moves, blank.moves))
    )
    whole = (
        turns.shape == blank.turns.shape
        and (turns >= 0).all()
        and [len(column) for column in seats] == [len(column) for column in blank.seats]
        and {len(column) for column in moves} == {turns.sum(dtype=np.int64)}
    )
    if not whole:
        raise ValueError("the recorded columns do not have one row for each seat and turn")
    return Played(turns, SeatColumns(*seats), MoveColumns(*moves))
