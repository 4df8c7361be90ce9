"""A worker's job: play ranges of deals, and return the finished files of their parts."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any, NamedTuple, Self

import numpy as np

from simulator.bots.bot import Bot
from simulator.bots.load.jobs import DealtGames
from simulator.bots.outside import OutsideFileError
from simulator.bots.supervise.client import (
    play_supervised,
    prepare_bots,
    prepare_rules,
    shared_client,
)
from simulator.errors import HouseRuleError
from simulator.game.played import Array, PlayedGames, concatenate_games, interleave_games, storable
from simulator.game.rules import Rules
from simulator.records.manifest import Forfeit, Manifest, VariantEntry
from simulator.records.parquet import PartFile, moves_table, scores_table
from simulator.records.parts import Span
from simulator.records.rows import ScheduledGames
from simulator.tournament.fits import with_weights
from simulator.tournament.schedule import make_schedule
from simulator.tournament.variants import Variant

#: Games are played, and encoded, about this many at a time, so their columns stay in the cache.
ROW_GROUP_GAMES = 4096
#: A user's bot may hang now and then, so a step is at most this multiple of the deals so far.
_MAX_GROWTH = 30

_ENCODERS = {"scores": scores_table, "moves": moves_table}


@dataclass(frozen=True)
class Batch:
    """A range of deals of one variant, with all that a worker needs to play and record them."""

    deals: range
    variant: VariantEntry
    rules: Rules
    bots: tuple[Bot, ...]
    schedule_kind: str
    repeats: int
    seed: int
    tables: tuple[str, ...]
    absent_columns: Mapping[str, tuple[str, ...]]  # all parts of a table have the same columns
    move_seconds: float | None
    #: By the number of their fit, the weights that play these deals. Empty if no bot learns.
    weights: Mapping[int, Mapping[str, Any]]

    @classmethod
    def for_span(
        cls, manifest: Manifest, span: Span, playing: Variant, weights: Mapping[int, Any]
    ) -> Self:
        variant, config = manifest.variants[span.variant], manifest.config
        return cls(
            deals=span.deals,
            variant=variant,
            rules=playing.rules,
            bots=playing.bots,
            schedule_kind=config["schedule"],
            repeats=config["repeats"],
            seed=manifest.seed,
            tables=manifest.tables,
            absent_columns={table: manifest.absent_columns(table) for table in manifest.tables},
            move_seconds=config["move_seconds"],
            weights=weights,
        )

    def games(self, start: int, stop: int) -> ScheduledGames:
        """Return a slice of the batch's games, counting from its first."""
        names = tuple(bot.name for bot in self.bots)
        sides, earlier_bots = self.rules.sides, self.variant.earlier_bots
        schedule = make_schedule(self.schedule_kind, names, sides, self.repeats, earlier_bots)
        ids = self.variant.game_ids(self.deals)[start:stop]
        return schedule.games(self.rules, self.variant, ids)

    def play(self, games: ScheduledGames) -> PlayedGames:
        """Play the games, those of each fit together."""
        if not self.weights:
            return self._play(games, np.arange(len(games.ids)), None)
        fits = self.variant.fits_of(games.deals)
        places = {fit: np.flatnonzero(fits == fit) for fit in np.unique(fits).tolist()}
        played = [self._play(games, rows, self.weights[fit]) for fit, rows in places.items()]
        return interleave_games(played, list(places.values()))

    def _play(
        self, games: ScheduledGames, rows: Array, weights: Mapping[str, Any] | None
    ) -> PlayedGames:
        deals, repeats, seatings = games.deals[rows], games.repeats[rows], games.seatings[rows]
        dealt = DealtGames(self.rules, self.seed, deals, repeats, seatings, self.move_seconds)
        try:
            return play_supervised([with_weights(bot, weights) for bot in self.bots], dealt)
        except HouseRuleError as error:
            raise error.in_game(games.ids[rows[error.game or 0]]) from error.__cause__


class Job(NamedTuple):
    """What a worker is given at once: one batch, or in a sweep of small variants several."""

    batches: list[Batch]
    #: If the deals take longer than expected, the worker stops after about this long.
    max_seconds: float

    def play(self) -> list["Outcome"]:
        """Play until the deals or the time run out. The rows do not depend on where that is.

        If a house rule fails, the deals before the failing one are returned, so that they are kept.
        The error is raised by the later job that begins with the failing deal.
        """
        outcomes: list[Outcome] = []
        seconds_left = self.max_seconds
        for batch in self.batches:
            try:
                outcomes.append(_play_batch(batch, seconds_left))
            except HouseRuleError as error:
                outcomes += _play_before(batch, error)
                if outcomes:
                    break
                raise
            seconds_left -= outcomes[-1].seconds
            if seconds_left <= 0:
                break
        return outcomes

    def try_to_play(self) -> list["Outcome"] | OutsideFileError:
        """Return that error, since one that a worker raises reaches the command only as text."""
        try:
            return self.play()
        except OutsideFileError as error:
            return error


@dataclass
class Outcome:
    """The result of a batch. `span` has the deals played: at least the first, and usually all."""

    span: Span
    files: dict[str, bytearray] = field(default_factory=dict)
    #: How long the games took, without loading the bots.
    seconds: float = 0.0
    #: By bot: the seconds and the moves that were timed.
    timings: dict[str, tuple[float, int]] = field(default_factory=dict)
    first_forfeits: dict[str, Forfeit] = field(default_factory=dict)
    time_limit_struck: bool = False
    remarks: list[str] = field(default_factory=list)
    logs: dict[str, bytes] = field(default_factory=dict)  # as `BotLogs.texts`


def _play_before(batch: Batch, error: HouseRuleError) -> list[Outcome]:
    """Play the deals before the first in which a house rule fails, if there are any."""
    first = batch.variant.game_ids(batch.deals).start
    while good := ((error.game or first) - first) // batch.variant.games_per_deal:
        try:
            return [_play_batch(replace(batch, deals=batch.deals[:good]), inf)]
        except HouseRuleError as earlier:  # under a fit whose games had not been reached
            error = earlier
    return []


def _play_batch(batch: Batch, max_seconds: float) -> Outcome:
    with shared_client.collecting_logs(batch.bots) as logs:
        outcome = _play_in_steps(batch, max_seconds)
    outcome.logs = logs.texts
    outcome.remarks += map(storable, logs.remarks)
    return outcome


def _play_in_steps(batch: Batch, max_seconds: float) -> Outcome:
    """Play one deal, and then in steps as many more as the time left seems to allow."""
    recorder = _Recorder(batch)
    games_per_deal = batch.variant.games_per_deal
    prepare_bots(batch.bots)
    prepare_rules(batch.rules.house_rules)
    only_built_in = all(bot.source.built_in for bot in batch.bots)
    began = time.perf_counter()
    done, step = 0, 1
    while step := min(step, len(batch.deals) - done):
        stop = (done + step) * games_per_deal
        for start in range(done * games_per_deal, stop, ROW_GROUP_GAMES):
            games = batch.games(start, min(start + ROW_GROUP_GAMES, stop))
            recorder.add(games, batch.play(games))
        done += step
        spent = time.perf_counter() - began
        affordable = max(0, int(min(done * (max_seconds - spent) / spent, len(batch.deals))))
        step = affordable if only_built_in else min(affordable, done * _MAX_GROWTH)
    outcome = recorder.finish(batch.deals[:done])
    outcome.seconds = time.perf_counter() - began
    return outcome


class _Recorder:
    """Takes a batch's games in order, and encodes them whenever there is a row group's worth."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._outcome = Outcome(Span(batch.variant.variant, batch.deals))
        self._files = {table: PartFile() for table in batch.tables}
        self._unencoded: list[PlayedGames] = []
        self._encoded = self._added = 0
        self._add_remarks(remark for bot in batch.bots for remark in bot.remarks)

    def add(self, games: ScheduledGames, played: PlayedGames) -> None:
        self._add_faults(games, played)
        self._add_remarks(played.remarks)
        timings = self._outcome.timings
        timed = zip(self._batch.bots, played.timed_seconds, played.timed_moves, strict=False)
        for bot, seconds, moves in timed:
            seconds_before, moves_before = timings.get(bot.name, (0.0, 0))
            timings[bot.name] = (seconds_before + seconds, moves_before + moves)
        self._unencoded.append(played)
        self._added += len(played.turns)
        if self._added - self._encoded >= ROW_GROUP_GAMES // 2:
            self._encode()

    def finish(self, deals: range) -> Outcome:
        if self._unencoded:
            self._encode()
        seed, outcome = self._batch.seed, self._outcome
        outcome.span = span = outcome.span._replace(deals=deals)
        outcome.files = {table: file.finish(seed, span) for table, file in self._files.items()}
        return outcome

    def _add_remarks(self, remarks: Iterable[str]) -> None:
        self._outcome.remarks = list(
            dict.fromkeys([*self._outcome.remarks, *map(storable, remarks)])
        )

    def _add_faults(self, games: ScheduledGames, played: PlayedGames) -> None:
        outcome = self._outcome
        for fault in sorted(played.faults, key=lambda fault: fault.game):
            bot = games.bots[games.seatings[fault.game, games.rules.side_of(fault.seat)]]
            outcome.time_limit_struck |= fault.end == "timeout"
            if bot not in outcome.first_forfeits:
                outcome.first_forfeits[bot] = Forfeit(
                    game_id=games.ids[fault.game],
                    turn=fault.turn,
                    end=fault.end,
                    detail=fault.detail,
                )

    def _encode(self) -> None:
        games, played = (
            self._batch.games(self._encoded, self._added),
            concatenate_games(self._unencoded),
        )
        for table, file in self._files.items():
            rows = _ENCODERS[table](games, played)
            file.add(rows.drop_columns(list(self._batch.absent_columns[table])))
        self._unencoded.clear()
        self._encoded = self._added
