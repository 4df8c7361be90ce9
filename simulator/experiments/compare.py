"""Play two bots until a sequential test decides between them."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from html import escape
from typing import Any

import numpy as np
import polars as pl

from simulator.analysis.metrics import own_metrics
from simulator.analysis.sequential import SequentialTest, Verdict, elo_interval
from simulator.config.overrides import Overrides, Source, load_config
from simulator.errors import BadInputError
from simulator.experiments.run import Run
from simulator.experiments.venue import Out, Venue
from simulator.progress import Progress
from simulator.records.folder import RunFolder
from simulator.records.manifest import Manifest
from simulator.records.parts import Part
from simulator.tournament.plan import games_per_deal
from simulator.tournament.tournament import Tournament
from simulator.tournament.variants import pack_objects, resolve_variants
from simulator.typed_values import whole_number
from simulator.workers.pool import Workers

MAX_GAMES = 100_000
_TRACK = 31


@dataclass(frozen=True)
class Compared:
    """What `compare` found. The lead of `new` over `old` is `elo`, with its 95% interval."""

    verdict: Verdict
    games: int
    elo: float
    elo_low: float
    elo_high: float
    llr: float
    result: float  # the share of the wins that `new` took
    new: str
    old: str
    test: SequentialTest = field(repr=False)
    run: Run = field(repr=False)

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.conclusion)}</p>{self.table._repr_html_()}"

    @property
    def conclusion(self) -> str:
        new, old, test = self.new, self.old, self.test
        return {
            "stronger": f"{new} leads {old} by more than {test.elo0:g} Elo.",
            "not stronger": f"{new} does not lead {old} by {test.elo1:g} Elo or more.",
            "undecided": "The games ran out first; --resume with a larger --max-games goes on.",
        }[self.verdict]

    @property
    def table(self) -> pl.DataFrame:
        """The one row that the command gives as CSV."""
        low, high = self.test.bounds
        bounds = {"llr_lower_bound": low, "llr_upper_bound": high}
        before = ("verdict", "games", "elo", "elo_low", "elo_high", "llr")
        names = (*before, *bounds, "result", "new", "old")
        return pl.DataFrame({name: [(vars(self) | bounds)[name]] for name in names}).fill_nan(None)


def compare(
    new: object = None,
    old: object = None,
    *,
    config: Source = None,
    elo0: float | None = None,
    elo1: float | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    max_games: int | str | None = None,
    out: Out = None,
    workers: int | Workers | None = None,
    address: str | None = None,
    resume: bool = False,
    progress: bool | Progress = True,
    **keys: Any,
) -> Compared:
    """Play until a sequential test decides whether the bot `new` is stronger than `old`.

    The verdict is "stronger" with chance `alpha` (0.05) at a lead of `elo0` (0), and "not stronger"
    with chance `beta` (0.05) at a lead of `elo1` (10). After `max_games` (100,000) it is
    "undecided". The other arguments are `run`'s. `resume` needs only `out`.
    """
    if misplaced := sorted({"bots", "games"} & keys.keys()):
        raise BadInputError(f"compare takes two bots and max_games, not {misplaced[0]}")
    bots = [bot for bot in (new, old) if bot is not None]
    if len(bots) != 2 and (bots or not resume):
        raise BadInputError("compare needs two bots, NEW and OLD, or --resume")
    if max_games is not None and (max_games := whole_number("--max-games", max_games)) < 1:
        raise BadInputError(f"--max-games must be 1 or more, not {max_games}")
    with Venue("compare", out, workers, address, resume, progress) as venue:
        given = {"elo0": elo0, "elo1": elo1, "alpha": alpha, "beta": beta}
        test = SequentialTest(**venue.options(asdict(SequentialTest()), **given))
        keys |= {"bots": bots or None, "games": max_games, "schedule": "round-robin"}
        tournament = _tournament(venue, config, keys, test)
        comparison = Comparison(tournament, test)
        with venue.hosting(tournament):
            venue.progress.say(
                f"Comparing with seed {tournament.manifest.seed} into {tournament.path}"
            )
            if tournament.manifest.variants[0].learns:
                tournament.prepare()
            with venue.progress.line() as show:
                comparison.catch_up(RunFolder.open(tournament.path).parts)
                comparison.play(lambda: show(comparison.gauge(), None))
        venue.progress.say(comparison.gauge())
    return comparison.outcome(Run(tournament.path, metrics=tournament.config.metrics))


def _tournament(
    venue: Venue, source: Source, keys: dict[str, Any], test: SequentialTest
) -> Tournament:
    if venue.resumed:
        # A config's own `games` has no say here.
        keys["games"] = keys["games"] or Manifest.read(venue.resumed).config.get("games")
        return Tournament.resume(
            venue.workers, venue.resumed, source, Overrides(**keys), command="compare"
        )
    keys["games"] = keys["games"] or MAX_GAMES
    config = pack_objects(load_config(source, Overrides(**keys), default_schedule="round-robin"))
    own_metrics(config.metrics)
    variants = resolve_variants(config, base_only=True)
    deals = [range(max(config.games // games_per_deal(config, variants[0]), 1))]
    with venue.new_folder() as path:
        return Tournament.begin(
            venue.workers,
            path,
            config,
            variants,
            command="compare",
            deals=deals,
            options=asdict(test),
        )


class Comparison:
    """The test, fed deal by deal in the deals' own order, whatever order their parts come in.

    So the deal at which it stops depends on the seed alone.
    """

    def __init__(self, tournament: Tournament, test: SequentialTest) -> None:
        self.test = test
        self.llr = 0.0
        self._tournament = tournament
        self._entry = tournament.manifest.variants[0]
        self._sides = self._entry.parsed_rules().sides
        #: Every result is a whole number of halves, or with three sides of sixths.
        self._grain = 2 if self._sides == 2 else 6
        self._counts = np.zeros(self._entry.games_per_deal * self._grain + 1, np.int64)
        self._early: dict[int, Part] = {}

    @property
    def deals(self) -> int:
        return int(self._counts.sum())

    @property
    def games(self) -> int:
        return self.deals * self._entry.games_per_deal

    @property
    def decided(self) -> bool:
        return self.test.verdict(self.llr) != "undecided"

    def catch_up(self, held: Iterable[Part]) -> None:
        """Take in what a resumed run holds. If that decides nothing, all its games are to play."""
        if not any(map(self._arrived, held)):
            most = self._tournament.config.games // self._entry.games_per_deal
            self._tournament.extend({0: most})

    def play(self, on_step: Callable[[], None]) -> None:
        """Play to a verdict or the last deal, and keep exactly the games that the test used."""

        def on_part(part: Part) -> bool:
            decided = self._arrived(part)
            on_step()
            return decided

        if not self.decided:
            self._tournament.play(on_part)
        self._tournament.keep({0: self.deals})

    def gauge(self) -> str:
        """The ratio between its bounds."""
        low, high = self.test.bounds
        place = round(min(max((self.llr - low) / (high - low), 0), 1) * (_TRACK - 1))
        track = "-" * place + "o" + "-" * (_TRACK - 1 - place)
        return f"{low:+.2f} |{track}| {high:+.2f}  LLR {self.llr:+.2f}, {self.games:,} games"

    def outcome(self, run: Run) -> Compared:
        new, old = (bot.name for bot in self._entry.bots)
        elo, verdict = elo_interval(self._counts, self._sides), self.test.verdict(self.llr)
        result = float(self._counts @ np.linspace(0, 1, len(self._counts))) / self.deals
        return Compared(verdict, self.games, *elo, self.llr, result, new, old, self.test, run)

    def _arrived(self, part: Part) -> bool:
        self._early[part.deals.start] = part
        while not self.decided and self.deals in self._early:
            self._take(self._early.pop(self.deals))
        return self.decided

    def _take(self, part: Part) -> None:
        points = (
            pl.scan_parquet(part.scores, glob=False, hive_partitioning=False)
            .filter(pl.col("seat") < self._sides, bot=self._entry.bots[0].name)
            .group_by("deal")
            .agg((pl.sum("result") * self._grain).round().cast(pl.Int64))
            .sort("deal")
            .collect()["result"]
            .to_numpy()
        )
        counts = self._counts + (points[:, None] == np.arange(len(self._counts))).cumsum(axis=0)
        ratios, (low, high) = self.test.llr(counts, self._sides), self.test.bounds
        beyond = np.flatnonzero((ratios <= low) | (ratios >= high))
        last = beyond[0] if len(beyond) else -1
        self._counts, self.llr = counts[last], float(ratios[last])
