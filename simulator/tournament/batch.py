"""A worker's job: play ranges of deals, and hand back the finished files of their parts."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from math import inf
from typing import NamedTuple, Self

from simulator.bots.bot import Bot
from simulator.bots.guard import play_guarded, prepare_bots, prepare_rules
from simulator.bots.loading import DealtGames
from simulator.errors import HouseRuleError
from simulator.game.played import Played, storable
from simulator.game.rules import Rules
from simulator.records.manifest import Forfeit, Manifest, VariantEntry
from simulator.records.parquet import PartFile
from simulator.records.parts import Span
from simulator.records.schema import schema_of
from simulator.records.tables import Fixtures, joined, moves_table, scores_table
from simulator.tournament.schedule import schedule_of
from simulator.tournament.variants import Variant

#: Games are played, and encoded, about so many at a time: their columns then stay in the cache.
ROW_GROUP_GAMES = 4096
#: By how much one stretch of play may exceed all before it: a user's bot may hang now and then.
_GROWTH = 30

_ENCODERS = {"scores": scores_table, "moves": moves_table}


@dataclass(frozen=True)
class PlannedBatch:
    deals: range
    variant: VariantEntry
    rules: Rules
    bots: tuple[Bot, ...]
    schedule_kind: str
    repeats: int
    seed: int
    tables: tuple[str, ...]
    house_columns: bool
    move_seconds: float | None

    @classmethod
    def of(cls, manifest: Manifest, span: Span, playing: Variant) -> Self:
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
            house_columns=manifest.house_columns,
            move_seconds=config["move_seconds"],
        )

    def games(self, start: int, stop: int) -> Fixtures:
        """These games of the batch, counting from its first."""
        names = tuple(bot.name for bot in self.bots)
        schedule = schedule_of(self.schedule_kind, names, self.rules.sides, self.repeats)
        ids = self.variant.game_ids(self.deals)[start:stop]
        return schedule.games(self.rules, self.variant.first_deal, ids)

    def play(self, games: Fixtures) -> Played:
        dealt = games.deals, games.repeats, games.seatings
        try:
            return play_guarded(
                self.bots, DealtGames(self.rules, self.seed, *dealt, self.move_seconds)
            )
        except HouseRuleError as error:
            raise error.in_game(games.ids[error.game or 0]) from error.__cause__


class Job(NamedTuple):
    """What a worker is given at once: one batch, or in a sweep of small variants several."""

    batches: list[PlannedBatch]
    #: If the deals prove dearer than expected, the worker stops after about so long.
    most_seconds: float

    def play(self) -> list["Outcome"]:
        """Play until the deals or the time run out. The rows do not depend on where that is.

        If a house rule fails, the deals before that one are given back first. The failure is
        raised by the job that begins with it.
        """
        outcomes, seconds_left = list[Outcome](), self.most_seconds
        for batch in self.batches:
            try:
                outcomes.append(_play_batch(batch, seconds_left))
            except HouseRuleError as error:
                first = batch.variant.game_ids(batch.deals).start
                if sound := ((error.game or first) - first) // batch.variant.games_per_deal:
                    outcomes.append(_play_batch(replace(batch, deals=batch.deals[:sound]), inf))
                if outcomes:
                    break
                raise
            if (seconds_left := seconds_left - outcomes[-1].seconds) <= 0:
                break
        return outcomes


@dataclass
class Outcome:
    """What became of a batch. `span` holds its first deals: one at least, and usually all."""

    span: Span
    files: dict[str, bytearray] = field(default_factory=dict)
    #: How long the games took, without loading the bots.
    seconds: float = 0.0
    #: By bot: the seconds and the moves that were timed.
    timings: dict[str, tuple[float, int]] = field(default_factory=dict)
    first_forfeits: dict[str, Forfeit] = field(default_factory=dict)
    time_limit_struck: bool = False
    remarks: list[str] = field(default_factory=list)


def _play_batch(batch: PlannedBatch, most_seconds: float) -> Outcome:
    recorder = _Recorder(batch)
    games_per_deal = batch.variant.games_per_deal
    prepare_bots(batch.bots)
    prepare_rules(batch.rules.house_rules)
    steady = all(bot.source.built_in for bot in batch.bots)
    began = time.perf_counter()
    done, step = 0, 1
    while step := min(step, len(batch.deals) - done):
        stop = (done + step) * games_per_deal
        for start in range(done * games_per_deal, stop, ROW_GROUP_GAMES):
            games = batch.games(start, min(start + ROW_GROUP_GAMES, stop))
            recorder.add(games, batch.play(games))
        done += step
        spent = time.perf_counter() - began
        affordable = max(0, int(min(done * (most_seconds - spent) / spent, len(batch.deals))))
        step = affordable if steady else min(affordable, done * _GROWTH)
    outcome = recorder.finish(batch.deals[:done])
    outcome.seconds = time.perf_counter() - began
    return outcome


class _Recorder:
    """Takes a batch's games in order, and encodes them whenever there is a row group's worth."""

    def __init__(self, batch: PlannedBatch) -> None:
        self._batch = batch
        self._outcome = Outcome(Span(batch.variant.variant, batch.deals))
        self._files = {table: PartFile() for table in batch.tables}
        self._waiting: list[Played] = []
        self._encoded = self._added = 0
        self._note(remark for bot in batch.bots for remark in bot.remarks)

    def add(self, games: Fixtures, played: Played) -> None:
        self._note_faults(games, played)
        self._note(played.remarks)
        timings = self._outcome.timings
        timed = zip(self._batch.bots, played.timed_seconds, played.timed_moves, strict=False)
        for bot, seconds, moves in timed:
            seconds_before, moves_before = timings.get(bot.name, (0.0, 0))
            timings[bot.name] = (seconds_before + seconds, moves_before + moves)
        self._waiting.append(played)
        self._added += len(played.turns)
        if self._added - self._encoded >= ROW_GROUP_GAMES // 2:
            self._encode()

    def finish(self, deals: range) -> Outcome:
        if self._waiting:
            self._encode()
        seed, outcome = self._batch.seed, self._outcome
        outcome.span = span = outcome.span._replace(deals=deals)
        outcome.files = {table: file.sealed(seed, span) for table, file in self._files.items()}
        return outcome

    def _note(self, remarks: Iterable[str]) -> None:
        self._outcome.remarks = list(
            dict.fromkeys([*self._outcome.remarks, *map(storable, remarks)])
        )

    def _note_faults(self, games: Fixtures, played: Played) -> None:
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
        games, played = self._batch.games(self._encoded, self._added), joined(self._waiting)
        for table, file in self._files.items():
            names = schema_of(table, self._batch.house_columns).names
            file.add(_ENCODERS[table](games, played).select(names))
        self._waiting.clear()
        self._encoded = self._added
