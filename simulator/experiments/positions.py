"""`Run.positions`: recorded games as training data, read one part at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from simulator.analysis.pools import Origin
from simulator.analysis.runs import Runs
from simulator.analysis.tables import PartBatch
from simulator.bots.copies import rules_of_run
from simulator.errors import BadInputError, unknown
from simulator.forks import refuse_unsafe_fork
from simulator.game.notation import PHASES
from simulator.game.played import MoveColumns, SeatColumns
from simulator.game.replays import CompleteGames, Positions, positions_in
from simulator.game.rules import Rules
from simulator.records.parquet import decode_rows
from simulator.records.parts import Part
from simulator.records.rows import played_from_rows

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
    origins = [origin for pool in pools for origin in pool.origins]
    rules = [_runnable_rules(origin, trust) for origin in origins]
    for origin in origins:
        counts = origin.duplicate_games < origin.recorded_games
        if counts and not (origin.run.has_moves or origin.pool.has_moves):
            raise BadInputError(f"{origin.run.path} holds only scores, and so no positions")
    parts = (
        _read_games(origin, part, its_rules, names, phase_bits)
        for origin, its_rules in zip(origins, rules, strict=True)
        if origin.run.has_moves
        for part in origin.parts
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


def _runnable_rules(origin: Origin, trust: bool) -> Rules:
    (rules,) = rules_of_run(origin.run.path, [origin.entry.parsed_rules()], trust)
    if missing := [rule.name for rule in rules.house_rules if rule.file is None]:
        raise BadInputError(
            f"the masks need the run's own house rule {missing[0]}, which is code; "
            "give trust=True to execute it"
        )
    return rules


def _read_games(
    origin: Origin, part: Part, rules: Rules, bots: list[str], phase_bits: int
) -> CompleteGames:
    """Read the part's games that one of these bots played, and that nobody forfeited."""
    refuse_unsafe_fork()  # a data loader may have forked since the iterator was made
    run, is_wanted = origin.run, pl.col("bot").cast(pl.String).is_in(bots)
    is_usable = ((pl.col("end") == "played").all() & is_wanted.any()).over("game_id")
    with run.reading():
        scores = PartBatch([(origin, part)]).stored_scores().filter(is_usable)
        seats = scores.select("game_id", "deal", is_wanted, *SeatColumns._fields).collect()
        games = seats.gather_every(rules.players)
        kept = run.scan_moves([part]).filter(pl.col("game_id").is_in(games["game_id"].implode()))
        moves = kept.select("game_id", *MoveColumns._fields).collect()
    ids = games["game_id"].to_numpy()
    turns = np.bincount(ids.searchsorted(moves["game_id"].to_numpy()), minlength=len(ids))
    return CompleteGames(
        rules,
        run.manifest.seed,
        ids + origin.id_shift,
        games["deal"].to_numpy(),
        played_from_rows(
            turns, *(decode_rows(rows.to_arrow(), rules.hand_size) for rows in (seats, moves))
        ),
        np.where(seats["bot"].to_numpy(), phase_bits, 0).astype(np.int8),
    )
