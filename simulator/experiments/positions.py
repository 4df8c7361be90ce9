"""`Run.positions`: recorded games as training data, read one part at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from simulator.analysis.pools import Holding
from simulator.analysis.runs import PartBatch, Runs
from simulator.bots.copies import rules_of_run
from simulator.errors import BadInputError, unknown
from simulator.game.notation import PHASES
from simulator.game.played import MoveColumns, SeatColumns
from simulator.game.positions import Positions, WholeGames, positions_in
from simulator.game.rules import Rules
from simulator.records.columns import as_played, coded
from simulator.records.parts import Part

_MAX_BATCH_SIZE = 100_000

Names = str | Sequence[str] | None


def read_positions(
    runs: Runs, size: int, bots: Names, phases: Names, variant: int | str | None, trust: bool
) -> Iterator[Positions]:
    """Check the arguments at once, and return an iterator over the batches."""
    is_whole = isinstance(size, int | np.integer) and not isinstance(size, bool)
    if not (is_whole and 1 <= size <= _MAX_BATCH_SIZE):
        raise BadInputError(f"batch_size must be from 1 to {_MAX_BATCH_SIZE:,}, not {size!r}")
    pools = runs.pools_of(variant)
    names = _chosen("bot", bots, sorted({name for pool in pools for name in pool.bots}))
    phases = _chosen("phase", phases, PHASES[:-1])  # the last is "over"
    phase_bits = sum(1 << PHASES.index(phase) for phase in phases)
    holdings = [holding for pool in pools for holding in pool.holdings]
    rules = [_runnable_rules(holding, trust) for holding in holdings]
    for holding in holdings:
        if not holding.run.has_moves and holding.doubled_games < holding.recorded_games:
            raise BadInputError(f"{holding.run.path} holds only scores, and so no positions")
    parts = (
        _read_games(holding, part, its_rules, names, phase_bits)
        for holding, its_rules in zip(holdings, rules, strict=True)
        if holding.run.has_moves
        for part in holding.parts
    )
    return positions_in(parts, int(size))


def _chosen(what: str, given: Names, known: Sequence[str]) -> list[str]:
    """Return the given names once each, or all the known ones if none is given."""
    if given is None:
        return list(known)
    names = [given] if isinstance(given, str) else given
    for name in names:
        if name not in known:
            raise unknown(what, name, known)
    return list(dict.fromkeys(names))


def _runnable_rules(holding: Holding, trust: bool) -> Rules:
    (rules,) = rules_of_run(holding.run.path, [holding.entry.parsed_rules()], trust)
    if missing := [rule.name for rule in rules.house_rules if rule.file is None]:
        raise BadInputError(
            f"the masks need the run's own house rule {missing[0]}, which is code; "
            "give trust=True to execute it"
        )
    return rules


def _read_games(
    holding: Holding, part: Part, rules: Rules, bots: list[str], phase_bits: int
) -> WholeGames:
    """Read the part's games that one of these bots played, and that nobody forfeited."""
    run, is_wanted = holding.run, pl.col("bot").cast(pl.String).is_in(bots)
    is_usable = ((pl.col("end") == "played").all() & is_wanted.any()).over("game_id")
    with run.reading():
        scores = PartBatch.of([(holding, part)]).stored_scores().filter(is_usable)
        seats = scores.select("game_id", "deal", is_wanted, *SeatColumns._fields).collect()
        games = seats.gather_every(rules.players)
        kept = run.scan_moves([part]).filter(pl.col("game_id").is_in(games["game_id"].implode()))
        moves = kept.select("game_id", *MoveColumns._fields).collect()
    ids = games["game_id"].to_numpy()
    turns = np.bincount(ids.searchsorted(moves["game_id"].to_numpy()), minlength=len(ids))
    return WholeGames(
        rules,
        run.manifest.seed,
        ids + holding.id_shift,
        games["deal"].to_numpy(),
        as_played(turns, *(coded(rows.to_arrow(), rules.hand_size) for rows in (seats, moves))),
        np.where(seats["bot"].to_numpy(), phase_bits, 0).astype(np.int8),
    )
