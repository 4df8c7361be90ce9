"""`simulator.compare`: play two bots until a sequential test decides between them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from html import escape
from typing import Any

import numpy as np
import polars as pl

from simulator.analysis.intervals import effective_count
from simulator.analysis.learning import doubt_remarks
from simulator.analysis.sequential import SequentialTest, Verdict, design_effect, elo_interval
from simulator.config.loading import ConfigSource, Overrides
from simulator.errors import BadInputError
from simulator.experiments.open_run import Run
from simulator.experiments.session import Out, Session
from simulator.game.fitting import MAX_FITS
from simulator.locations import local_file
from simulator.progress import Progress
from simulator.records.fits import fits_of
from simulator.records.folder import RunFolder
from simulator.records.manifest import Manifest
from simulator.records.parts import Part
from simulator.tournament.plan import games_per_deal
from simulator.tournament.tournament import Tournament
from simulator.typed_values import parse_count
from simulator.workers.pool import Workers

_DEFAULT_MAX_GAMES = 100_000
_GAUGE_WIDTH = 31


@dataclass(frozen=True)
class CompareResult:
    """What `compare` found.

    `elo` is the lead of `new` over `old`. It and its 95% interval allow for the stopping rule.
    """

    verdict: Verdict
    games: int
    elo: float
    elo_low: float
    elo_high: float
    llr: float  # the log-likelihood ratio at which the test stopped
    result: float  # the share of the wins that `new` took
    new: str
    old: str
    test: SequentialTest = field(repr=False)
    run: Run = field(repr=False)
    doubts: Sequence[str] = field(default=(), repr=False)

    def _repr_html_(self) -> str:
        return f"<p>{escape(self.conclusion)}</p>{self.table._repr_html_()}"

    @property
    def conclusion(self) -> str:
        """The verdict as a sentence, after any reason to doubt it."""
        new, old, test = self.new, self.old, self.test
        verdict = {
            "stronger": f"{new} leads {old} by more than {test.elo0:g} Elo.",
            "not stronger": f"{new} does not lead {old} by {test.elo1:g} Elo or more.",
            "undecided": "The games ran out first; to play on, --resume with a larger --max-games.",
        }[self.verdict]
        return " ".join([*self.doubts, verdict])

    @property
    def table(self) -> pl.DataFrame:
        """The one row that the command prints as CSV."""
        lower, upper = self.test.bounds
        row = {
            "verdict": self.verdict,
            "games": self.games,
            "elo": self.elo,
            "elo_low": self.elo_low,
            "elo_high": self.elo_high,
            "llr": self.llr,
            "llr_lower_bound": lower,
            "llr_upper_bound": upper,
            "result": self.result,
            "new": self.new,
            "old": self.old,
        }
        return pl.DataFrame([row]).fill_nan(None)


def compare(
    new: object = None,
    old: object = None,
    *,
    config: ConfigSource = None,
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
) -> CompareResult:
    """Play until a sequential test decides whether the bot `new` is stronger than `old`.

    If the true lead is `elo0` (by default 0), the verdict is "stronger" with chance `alpha` (0.05).
    If it is `elo1` (10), the verdict is "not stronger" with chance `beta` (0.05). After `max_games`
    (100,000) the verdict is "undecided".

    The other arguments are those of `run`. `resume` needs only `out`.
    """
    if misplaced := sorted({"bots", "games"} & keys.keys()):
        raise BadInputError(f"compare takes two bots and max_games, not {misplaced[0]}")
    bots = [bot for bot in (new, old) if bot is not None]
    if len(bots) != 2 and (bots or not resume):
        raise BadInputError("compare needs two bots, NEW and OLD, or --resume")
    limit = None if max_games is None else parse_count("--max-games", max_games)
    if limit is not None and limit < 1:
        raise BadInputError(f"--max-games must be 1 or more, not {limit}")
    with Session(
        "compare", out=out, workers=workers, address=address, resume=resume, progress=progress
    ) as session:
        given = {"elo0": elo0, "elo1": elo1, "alpha": alpha, "beta": beta}
        test = SequentialTest(**session.options(asdict(SequentialTest()), **given))
        keys |= {"bots": bots or None, "schedule": "round-robin"}
        # The limit takes the place of any `games` in the config.
        if path := session.resume_path:
            keys["games"] = limit or Manifest.read(path).config.get("games")
            tournament = session.resume(path, config, Overrides(**keys))
        else:
            keys["games"] = limit or _DEFAULT_MAX_GAMES
            loaded, variants = session.load(config, Overrides(**keys))
            deals = range(max(loaded.games // games_per_deal(loaded, variants[0]), 1))
            tournament = session.begin(loaded, variants, [deals], asdict(test))
        comparison = Comparison(tournament, test)
        with session.running(tournament):
            session.progress.say(
                f"Comparing with seed {tournament.manifest.seed} into {tournament.path}"
            )
            with session.progress.line() as show:
                comparison.catch_up(RunFolder.open(tournament.path).parts)
                comparison.play(lambda: show(comparison.gauge(), None))
        session.progress.say(comparison.gauge())
    return comparison.result()


class Comparison:
    """Feeds a tournament's results to the sequential test, one deal at a time.

    Parts arrive in any order, but the deals are taken in theirs, so the deal at which the test
    stops depends on the seed alone.
    """

    def __init__(self, tournament: Tournament, test: SequentialTest) -> None:
        self.test = test
        self.llr = 0.0
        self._tournament = tournament
        self._entry = tournament.manifest.variants[0]
        self._sides = self._entry.parsed_rules().sides
        # Counted in halves of a win, or with three sides in sixths, every result is whole.
        self._points_per_win = 2 if self._sides == 2 else 6
        #: How many deals gave the new bot 0 points, 1 point, and so on.
        self._counts = np.zeros(self._entry.games_per_deal * self._points_per_win + 1, np.int64)
        #: For each fit, the deals that it has played and the new bot's points in them.
        self._fit_deals = self._fit_points = np.zeros(MAX_FITS, np.int64)
        self._design_effect = 1.0
        #: The parts that wait for an earlier one, by their first deal.
        self._waiting: dict[int, Part] = {}

    @property
    def deals(self) -> int:
        return int(self._counts.sum())

    @property
    def games(self) -> int:
        return self.deals * self._entry.games_per_deal

    @property
    def decided(self) -> bool:
        return self.test.verdict(self.llr) != "undecided"

    def catch_up(self, parts: Iterable[Part]) -> None:
        """Count the parts that a resumed run holds. If they decide nothing, plan all its deals."""
        for part in parts:
            self._add(part)
        if not self.decided:
            max_deals = self._tournament.config.games // self._entry.games_per_deal
            self._tournament.extend({0: max_deals})

    def play(self, show_progress: Callable[[], None]) -> None:
        """Play to a verdict or to the last deal, and keep exactly the games that the test used."""

        def on_part(part: Part) -> bool:
            self._add(part)
            show_progress()
            return self.decided

        if not self.decided:
            self._tournament.play(on_part)
        self._tournament.keep({0: self.deals})

    def gauge(self) -> str:
        """Draw the log-likelihood ratio between its bounds, as a line of text."""
        low, high = self.test.bounds
        share = min(max((self.llr - low) / (high - low), 0), 1)
        track = ("-" * round(share * (_GAUGE_WIDTH - 1)) + "o").ljust(_GAUGE_WIDTH, "-")
        return f"{low:+.2f} |{track}| {high:+.2f}  LLR {self.llr:+.2f}, {self.games:,} games"

    def result(self) -> CompareResult:
        new, old = (bot.name for bot in self._entry.bots)
        fits = effective_count(self._fit_deals)
        elo, elo_low, elo_high = elo_interval(
            self._counts, self._sides, fits, self._design_effect, stopped=(self.test, self.llr)
        )
        return CompareResult(
            verdict=self.test.verdict(self.llr),
            games=self.games,
            elo=elo,
            elo_low=elo_low,
            elo_high=elo_high,
            llr=self.llr,
            result=float(self._counts @ np.linspace(0, 1, len(self._counts))) / self.deals,
            new=new,
            old=old,
            test=self.test,
            run=Run(self._tournament.path, metrics=self._tournament.config.metrics),
            doubts=list(doubt_remarks([self._entry], [0])),
        )

    def _add(self, part: Part) -> None:
        self._waiting[part.deals.start] = part
        while not self.decided and self.deals in self._waiting:
            self._count(self._waiting.pop(self.deals))

    def _count(self, part: Part) -> None:
        """Count the part's deals, up to the first that takes the ratio past a bound."""
        points = (
            pl.scan_parquet(local_file(part.scores), glob=False, hive_partitioning=False)
            .filter(pl.col("seat") < self._sides, bot=self._entry.bots[0].name)
            .group_by("deal")
            .agg((pl.sum("result") * self._points_per_win).round().cast(pl.Int64))
            .sort("deal")
            .collect()["result"]
            .to_numpy()
        )
        one_hot = points[:, None] == np.arange(len(self._counts))
        counts = self._counts + one_hot.cumsum(axis=0)  # as they stand after each deal
        effects = np.ones(len(points))
        if self._entry.learns:  # The more that fits differ, the less their deals tell.
            fits = fits_of(np.array(part.deals), self._entry.fit_count)[:, None]
            is_played_by = fits == np.arange(len(self._fit_deals))
            fit_deals = self._fit_deals + is_played_by.cumsum(axis=0)
            fit_points = self._fit_points + (is_played_by * points[:, None]).cumsum(axis=0)
            effects = design_effect(counts, fit_deals, fit_points)
        ratios = self.test.llr(counts, self._sides) / effects
        low, high = self.test.bounds
        past_a_bound = np.flatnonzero((ratios <= low) | (ratios >= high))
        last = past_a_bound[0] if len(past_a_bound) else -1
        self._counts, self.llr = counts[last], float(ratios[last])
        if self._entry.learns:
            self._fit_deals, self._fit_points = fit_deals[last], fit_points[last]
            self._design_effect = float(effects[last])
