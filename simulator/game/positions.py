"""Recorded games as batches of training data."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core.columns import Columns
from simulator.engine.kit.encoding import ACTIONS, OBSERVATION_SIZE
from simulator.engine.kit.positions import LABELS, Bookmark, write_positions
from simulator.errors import HouseRuleError, SchokolyError
from simulator.game.audit import shaped_like
from simulator.game.batches import batch_for, blank_columns, point_at, whole_numbers
from simulator.game.choices import reason
from simulator.game.played import Played
from simulator.game.rules import Rules

Positions = dict[str, NDArray[Any]]


class WholeGames(NamedTuple):
    """Games that were played to their ends."""

    rules: Rules
    seed: int
    ids: NDArray[np.int64]
    deals: NDArray[np.int64]
    recorded: Played
    wanted: NDArray[np.int8]  # for each game and seat, a bit for each phase


def positions_in(parts: Iterable[WholeGames], size: int) -> Iterator[Positions]:
    """Batches of this size, and then the rest."""
    mark, out = Bookmark(), _blank(size)
    labels = np.zeros((size, len(LABELS)), np.int64)
    for rules, seed, ids, deals, recorded, wanted in parts:
        if (recorded.turns != rules.turns).any():
            raise SchokolyError(
                f"a game from {ids[0]} on lacks moves; `schokoly verify` tells which"
            )
        recorded = shaped_like(recorded, blank_columns(rules, len(ids)))
        deals = whole_numbers(deals)
        point_at(script := Columns(), recorded)
        with batch_for(rules, seed, deals) as batch:
            while script.games < len(ids):
                new = mark.written
                seen, masks = out["observation"].ravel(), out["action_mask"].ravel()
                try:
                    broken = write_positions(
                        batch, script, wanted, mark, seen, masks, labels.ravel()
                    )
                except HouseRuleError as error:
                    raise error.in_game(ids[script.games]) from None
                if broken:
                    raise SchokolyError(
                        f"game {ids[script.games]} breaks the rules on turn "
                        f"{batch.game.table.now.turn}: {reason(broken, rules)}"
                    )
                some = slice(new, mark.written)
                rows, out["turn"][some], out["phase"][some], out["action"][some] = labels[some].T
                games, out["seat"][some] = divmod(rows, rules.players)
                out["game_id"][some] = ids[games]
                out["result"][some] = recorded.seats.result[rows]
                if mark.written == size:
                    yield out
                    mark.written, out = 0, _blank(size)
    if mark.written:
        yield {name: column[: mark.written] for name, column in out.items()}


def _blank(size: int) -> Positions:
    return {
        "observation": np.zeros((size, OBSERVATION_SIZE), np.int16),
        "action_mask": np.zeros((size, ACTIONS), np.int8),
        "action": np.zeros(size, np.int64),
        "result": np.zeros(size, np.float64),
        **{name: np.zeros(size, np.int64) for name in ("game_id", "turn", "seat", "phase")},
    }
