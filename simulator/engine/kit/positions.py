"""Replay recorded games, and write down each decision with what its seat knew."""

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core.columns import Columns
from simulator.engine.core.referee import LEGAL, rule_broken
from simulator.engine.core.state import OVER
from simulator.engine.core.turns import answer, shuffle_deck, start_game
from simulator.engine.kit.batch import Batch
from simulator.engine.kit.encoding import (
    ACTIONS,
    NEXT_PAGE,
    OBSERVATION_SIZE,
    Mask,
    Observation,
    action_for,
    write_position,
)
from simulator.engine.kit.replays import recorded_choice
from simulator.engine.native.compiler import long_entry
from simulator.engine.native.structs import Struct, struct

#: What is noted of each position. A row is one of a seat in the recorded games.
LABELS = ("row", "turn", "phase", "action")
_LABELS = len(LABELS)


@struct
class Bookmark(Struct):
    written: int
    page: int


@long_entry
def write_positions(
    batch: Batch,
    recorded: Columns,
    wanted: NDArray[np.int8],
    mark: Bookmark,
    seen: Observation,
    masks: Mask,
    labels: NDArray[np.int64],
) -> int:
    """Go on until the arrays are full, the games are over, or a rule is broken: return which.

    `wanted` has, for each game and seat, a bit for each phase. The games are whole ones.
    """
    game, table, now = batch.game, batch.game.table, batch.game.table.now
    while recorded.games < batch.games and mark.written * _LABELS < len(labels):
        if now.phase == OVER:
            shuffle_deck(game, batch.rules, batch.seed, batch.deals[recorded.games])
            start_game(game, batch.rules)
        hand, choice = game.hands[now.asked], recorded_choice(game, recorded)
        broken = rule_broken(table, hand, choice)
        if broken != LEGAL:
            return broken
        row = recorded.games * batch.rules.players + now.asked
        if wanted[row] >> now.phase & 1:
            at, action = mark.written, action_for(table, hand, mark.page, choice)
            write_position(
                table, hand, mark.page, seen[at * OBSERVATION_SIZE :], masks[at * ACTIONS :]
            )
            labels[_LABELS * at], labels[_LABELS * at + 1] = row, now.turn
            labels[_LABELS * at + 2], labels[_LABELS * at + 3] = now.phase, action
            mark.written += 1
            mark.page = mark.page + 1 if action == NEXT_PAGE else 0
        if mark.page == 0:
            answer(game, choice)
        if now.phase == OVER:
            recorded.games += 1
            recorded.moves += batch.rules.turns
    return LEGAL
