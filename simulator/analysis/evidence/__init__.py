"""Everything that a report rests on, measured once. Findings and charts only read it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import polars as pl

from simulator.analysis import cautions
from simulator.analysis.balance import Balance
from simulator.analysis.evidence.axes import changes, label
from simulator.analysis.evidence.games import Occasion, Pick, Survey, typical_game
from simulator.analysis.evidence.tuning import Tuning, tuning_of
from simulator.analysis.house_rules import on_house_rules
from simulator.analysis.leaderboard import Leaderboard
from simulator.analysis.learning import on_learning
from simulator.analysis.measures import Focus, Metric
from simulator.analysis.metrics import HEADLINE, METRICS
from simulator.analysis.runs import Readable, Runs
from simulator.analysis.variants import find_variant
from simulator.analysis.wanted import Wanted, known_metrics, wanted_metrics
from simulator.errors import BadInputError
from simulator.game.rules import Rules
from simulator.records.manifest import VariantEntry

_GAMES_AT_ONCE = 250_000
_MAX_ALONE = 4
#: Measured in every variant, beside the headline metrics.
_EVERYWHERE = ("seat_result", "bot_result", "skill")
#: Measured in the base variant alone.
_IN_THE_BASE = (
    "colour_result",
    "tile_effect",
    "opening_result",
    "late_smarties",
    "stacks",
    "secures",
    "stacks_by_turn",
    "secures_by_turn",
    "luck",
    "comeback_rate",
    "decisive_round",
    "first_seat_edge",
    "winner_lead",
    "leader_result",
)


class Reading(NamedTuple):
    """A row of the balance table. Its difference is from the base of its family."""

    variant: int
    lineup: str
    metric: Metric
    key: str | None
    value: float
    low: float
    high: float
    difference: float | None
    difference_low: float | None
    difference_high: float | None
    p_value: float | None
    self_play: bool


@dataclass(frozen=True)
class Family:
    """The variants with one number of players. Across families, results do not compare."""

    base: VariantEntry
    others: tuple[VariantEntry, ...]
    #: Those that fairness is judged on: self-play if there is any. The most telling come first.
    lineups: tuple[str, ...]
    self_play: bool
    mixed: tuple[str, ...]  # the lineups of different bots

    @property
    def entries(self) -> tuple[VariantEntry, ...]:
        return (self.base, *self.others)

    @cached_property
    def rules(self) -> Rules:
        return self.base.parsed_rules()

    @property
    def players(self) -> int:
        return self.rules.players

    @property
    def sides(self) -> int:
        return self.rules.sides

    @property
    def fair(self) -> float:
        return 1 / self.sides


class Evidence:
    """`base` is the variant to describe and to compare with; by default the first with games.

    `metrics` are to be followed across the variants, beside the headline ones, the target's and
    the users' own.
    """

    def __init__(self, run: Readable, base: int | str | None = None, metrics: Wanted = ()) -> None:
        self.run = runs = Runs.of(run)
        #: By variant, for those that have any.
        self.games = +Counter({pool.number: pool.games for pool in runs.pools})
        self.base = find_variant(runs.entries, min(self.games, default=0) if base is None else base)
        if base is not None and not self.games[self.base.variant]:
            raise BadInputError(f"variant {base!r} has no games yet; choose another --base")
        self.asked = [_single(metric) for metric in wanted_metrics(runs, metrics)]
        targets = (
            name for table in runs.configured("target") for name in table if _is_single(name)
        )
        self.metrics = wanted_metrics(
            runs, [*HEADLINE, *targets, *known_metrics(runs), *self.asked]
        )
        self.own = [metric for metric in self.metrics if metric.formula]
        self.leaderboard = Leaderboard(runs, variant=self.base.variant)
        self._on_own_metrics: list[str] = []
        self._readings: dict[tuple[int, str, str], list[Reading]] = {}
        self._tables: list[pl.DataFrame] = []
        self._any_forfeits = False
        self.survey = Survey(runs.pools[self.base.variant].has_moves)
        #: The base's family first. One whose base has too few games for an interval is left out.
        self.families = [
            family for members in self._by_players() if (family := self._measure(members)).lineups
        ]
        #: The base's family, if it is not left out.
        self.home = next((family for family in self.families if family.base is self.base), None)

    def readings(self, entry: VariantEntry, lineup: str, metric: str) -> list[Reading]:
        """One for each key. There is none where the games give no interval."""
        return self._readings.get((entry.variant, lineup, metric), [])

    def reading(
        self, entry: VariantEntry, lineup: str, metric: str, key: str | None = None
    ) -> Reading | None:
        return next((r for r in self.readings(entry, lineup, metric) if key in (None, r.key)), None)

    def seats(self, family: Family, entry: VariantEntry, lineup: str) -> list[Reading]:
        """Each side's result."""
        return self.readings(entry, lineup, "seat_result")[: family.sides]

    def results_of(self, family: Family, entry: VariantEntry, bot: str) -> list[Reading]:
        """A bot's result in each lineup that it shares with others."""
        found = (self.reading(entry, lineup, "bot_result", bot) for lineup in family.mixed)
        return [reading for reading in found if reading]

    def by_fairness(self, family: Family, lineups: Sequence[str] = ()) -> list[VariantEntry]:
        """The variants, fairest first, each as good as its worst lineup.

        The interval's upper end decides, so that a variant cannot win by the luck of a few games.
        """

        return sorted(family.entries, key=lambda e: self.worst_gap(e, lineups or family.lineups)[1])

    def worst_gap(self, entry: VariantEntry, lineups: Sequence[str]) -> tuple[float, float]:
        """An interval for the largest of these lineups' `seat_gap`."""
        gaps = [self.reading(entry, lineup, "seat_gap") for lineup in lineups]
        return max(g.low if g else 0 for g in gaps), max(g.high if g else 2 for g in gaps)

    @cached_property
    def ratings(self) -> pl.DataFrame:
        """The base's leaderboard, without the bots that met no other."""
        return self.leaderboard.ratings.filter(pl.len().over("league") > 1)

    @property
    def strongest_alone(self) -> tuple[str, ...]:
        """The strongest bots that play themselves in the base.

        Between different bots, a colour's or an opening's result is that of whichever likes it.
        """
        return self.home.lineups[:_MAX_ALONE] if self.home and self.home.self_play else ()

    @cached_property
    def tuning(self) -> Tuning | None:
        return tuning_of(self.run)

    @cached_property
    def picks(self) -> dict[Occasion, Pick]:
        """The games to watch."""
        lineup = self.home.lineups[0] if self.home else ""
        usual = [reading.value for reading in self.readings(self.base, lineup, "winner_lead")]
        typical = typical_game(self.run, self.base, lineup, usual)
        return self.survey.picks | ({"typical": typical} if typical else {})

    @cached_property
    def forfeits(self) -> list[tuple[str, int]]:
        """How many games each bot forfeited in all variants, most first."""
        counts: Counter[str] = Counter()
        at_fault = pl.col("score").is_null() & (pl.col("result") == 0)
        for batch in self.run.batches(
            self.games if self._any_forfeits else (), games=_GAMES_AT_ONCE
        ):
            sides = batch.stored_scores().filter(at_fault, pl.col("seat") == pl.col("side"))
            with batch.run.reading():
                counts.update(dict(sides.group_by("bot").len().collect().rows()))
        return sorted(counts.items(), key=lambda count: (-count[1], count[0]))

    def cautions(self) -> Iterator[str]:
        """What a reader must know before trusting the findings. None names a path."""
        runs = self.run
        for run in runs.folders:
            which = "The run" + f" {run.path.resolve().name}" * (len(runs.folders) > 1)
            if run.games and run.missing():
                yield (
                    f"{which} is unfinished: this report rests on {run.games:,} of its "
                    f"{run.manifest.games:,} games."
                )
            if run.unaccounted():
                yield f"{which} has parts that its run.json knows nothing of, which are left out."
            if run.manifest.command in ("compare", "tune"):
                yield (
                    f"The {run.manifest.command} command chose when to stop by the results, which "
                    "these intervals do not allow for. Its own verdict does."
                )
            if not run.has_moves and not runs.has_moves:
                yield (
                    f"{which} holds scores only, so it has no leads over time "
                    "and no games to watch."
                )
        yield from runs.on_pooling
        yield from self._on_own_metrics
        yield from on_learning(runs.entries, self.games, self._quoted)
        yield from on_house_rules(runs, self.games, self._quoted)
        if self._tables:
            table = pl.concat(self._tables)
            yield from cautions.on_few_deals(table, (pool.deals for pool in runs.pools))
            yield from cautions.on_idle_rules(table, runs.entries, runs.has_moves)

    def _quoted(self, variant: int) -> str:
        return f"“{label(self.run.entries[variant], self.base)}”"

    def _by_players(self) -> Iterator[list[VariantEntry]]:
        """The variants of each number of players, led by the one most like the base."""
        played = [entry for entry in self.run.entries if self.games[entry.variant]]
        counts = {entry.rules["players"] for entry in played}
        for players in sorted(counts, key=lambda n: (n != self.base.rules["players"], n)):
            members = [entry for entry in played if entry.rules["players"] == players]
            base = min(members, key=lambda e: (e is not self.base, len(changes(e, self.base))))
            yield [base, *(entry for entry in members if entry is not base)]

    def _measure(self, members: list[VariantEntry]) -> Family:
        names = (*_EVERYWHERE, *cautions.metrics_for(self.run.entries))
        table = self._balance(wanted_metrics(self.run, [*self.metrics, *names]), members)
        self._tables.append(table)
        # The closer two bots are, the less their strength hides a seat's advantage.
        margins = table.filter(variant=members[0].variant, metric="mean_margin").drop_nulls("low")
        mixed = margins.filter(~pl.col("self_play")).sort("value", "lineup")["lineup"].to_list()
        alone = set(margins.filter("self_play")["lineup"])
        # Bots that never met have no ranks to compare. The one that thinks longest then leads.
        elo = dict(self.ratings.select("bot", "elo").iter_rows())
        strength = {b.name: (elo.get(b.name, 0), b.seconds_per_move or 0) for b in members[0].bots}
        strongest_first = sorted(strength, key=strength.__getitem__, reverse=True)
        lineups = [bot for bot in strongest_first if bot in alone] or mixed
        return Family(members[0], tuple(members[1:]), tuple(lineups), bool(alone), tuple(mixed))

    def _balance(self, metrics: list[Metric], members: Sequence[VariantEntry]) -> pl.DataFrame:
        """Measure these variants against the first, and keep the readings."""
        variants, is_home = [entry.variant for entry in members], members[0] is self.base
        focus = Focus(self.base.variant, wanted_metrics(self.run, _IN_THE_BASE), self.survey.add)
        balance = Balance(
            self.run,
            metrics,
            variants=variants,
            base=variants[0],
            focus=focus if is_home else None,
            strongest_first=self.leaderboard.ratings["bot"].to_list() if is_home else None,
        )
        self._any_forfeits |= balance.any_forfeits
        self._on_own_metrics += balance.on_own_metrics()
        fresh: dict[tuple[int, str, str], list[Reading]] = {}
        for row in balance.table.select(Reading._fields).drop_nulls(["low", "high"]).iter_rows():
            reading = Reading._make((*row[:2], balance.metrics[row[2]], *row[3:]))
            fresh.setdefault(row[:3], []).append(reading)
        self._readings |= fresh
        return balance.table.filter(pl.col("metric").is_in([metric.name for metric in metrics]))


def _is_single(name: str) -> bool:
    return name in METRICS and not METRICS[name].key


def _single(metric: Metric) -> Metric:
    if metric.key:
        raise BadInputError(
            f"{metric.name} has a figure for each {metric.key}, and a chart follows one figure; "
            f"choose from {', '.join(filter(_is_single, METRICS))}"
        )
    return metric
