"""`simulator.tune`: search a sweep for the variant nearest to the target, and confirm it.

The variants race in rounds, and those that fall behind get no more games. The winner then plays
fresh deals, because the search's own figure for it is biased in its favour.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Any, NamedTuple

import polars as pl

from simulator.analysis.balance import skill_ranking
from simulator.analysis.learning import doubt_remarks
from simulator.analysis.measures import measure_variants
from simulator.analysis.runs import Runs
from simulator.analysis.targets import (
    Judgement,
    Standing,
    Target,
    TargetReading,
    evaluate_targets,
    measurable_targets,
)
from simulator.config.keys import HOUSE_RULE_PREFIX
from simulator.config.loading import ConfigSource, Overrides
from simulator.config.model import Config
from simulator.errors import BadInputError, SchokolyError
from simulator.experiments.open_run import Run
from simulator.experiments.session import Out, Session
from simulator.game.rules import Rules
from simulator.paths import shortened
from simulator.progress import Progress
from simulator.records.fits import fits_among
from simulator.records.folder import RunFolder
from simulator.records.manifest import CONFIRMATION, MANIFEST, Manifest
from simulator.report.wording import number, table_places
from simulator.tournament.tournament import Tournament
from simulator.tournament.variants import Variant
from simulator.typed_values import as_label
from simulator.words import listed
from simulator.workers.pool import Workers

#: The confirmation gets this share of the budget, up to the config's `games`.
_CONFIRMATION_SHARE = 0.25
#: The first round gets this share of what is left.
_FIRST_ROUND_SHARE = 0.25
#: Fewer deals than this tell nothing, whatever the budget.
_MIN_DEALS = 30
#: The significance level at which a variant that is behind the leader leaves the race.
_DROP_LEVEL = 0.01
#: A variant counts as tied with the leader unless it is behind at this significance level.
_TIE_LEVEL = 0.05
#: Variants that lie inside every range by this many margins of error count as equal.
_SAFE_DEPTH = 2.0

_MAX_VARIANTS_SHOWN = 5
_COLUMNS: dict[str, Any] = {
    "rank": int,
    "variant": int,
    "variant_name": str,
    "stage": str,
    "games": int,
    "metric": str,
    "lineup": str,
    "key": str,
    "value": float,
    "low": float,
    "high": float,
    "met": bool,
    "settings": str,
    "verdict": str,
    "games_to_decide": int,
}


class Candidate(NamedTuple):
    """A variant's number, and how its games stand against the targets."""

    variant: int
    standing: Standing


@dataclass(frozen=True, repr=False)
class TuneResult:
    """What `tune` found. `search` has every variant's games, and `confirmation` the winner's."""

    search: Run
    confirmation: Run
    #: All the games that were played, in every stage.
    games: int
    config: Config
    variants: Sequence[Variant]
    #: The variants as the search ranked them, the winner first.
    ranking: list[Candidate]
    #: The winner's standing on fresh deals.
    confirmed: Standing
    #: Which variants could not win because a challenger beats their bots, or what is provisional.
    doubts: list[str]

    def __repr__(self) -> str:
        return f"<TuneResult: {self.conclusion}>"

    def _repr_html_(self) -> str:
        table = self.table.drop("met", "settings")
        with pl.Config(tbl_rows=-1, tbl_cols=-1, float_precision=3):
            return f"<p>{escape(self.conclusion)}</p>{table._repr_html_()}"

    @property
    def winner(self) -> Variant:
        return self.variants[self.ranking[0].variant]

    @property
    def rules(self) -> Rules:
        """The winner's rules, which `simulator.run(rules=...)` takes."""
        return self.winner.rules

    @property
    def changes(self) -> dict[str, Any]:
        """The winner's value for each swept key that differs from the base, bots' keys included."""
        return _changes(self.winner, self.variants[0])

    @property
    def verdict(self) -> Judgement | None:
        """Whether the winner meets the targets on fresh deals; None if all are "max" or "min"."""
        return self.confirmed.judgement

    @property
    def table(self) -> pl.DataFrame:
        """A row for each target: of the winner on fresh deals, then of the search's best."""
        rows = list(self._rows(1, self.winner, "confirmation", self.confirmed))
        for rank, (variant, standing) in enumerate(self.ranking[:_MAX_VARIANTS_SHOWN], 1):
            rows += self._rows(rank, self.variants[variant], "search", standing)
        return pl.DataFrame(rows, _COLUMNS).fill_nan(None)

    @property
    def conclusion(self) -> str:
        """The verdict in sentences."""
        return " ".join([*self.doubts, *self._verdict_sentences(), *self._max_and_min_sentences()])

    def settings(self, variant: Variant) -> list[str]:
        """Return the values of `--set` that turn the base into this variant."""
        changes = _changes(variant, self.variants[0])
        return [f"{key}={as_label(value)}" for key, value in changes.items()]

    def _rows(
        self, rank: int, variant: Variant, stage: str, standing: Standing
    ) -> Iterator[dict[str, Any]]:
        for reading in standing.readings:
            yield {
                "rank": rank,
                "variant": variant.number,
                "variant_name": variant.name,
                "stage": stage,
                "games": standing.games,
                "metric": reading.target.metric.name,
                "lineup": reading.lineup,
                "key": reading.key,
                "value": reading.value,
                "low": reading.low,
                "high": reading.high,
                "met": None if reading.judgement is None else reading.judgement == "meets",
                "settings": " ".join(self.settings(variant)),
                "verdict": reading.judgement,
                "games_to_decide": standing.games_to_decide(reading),
            }

    def _verdict_sentences(self) -> Iterator[str]:
        winner, standing = self.winner.name, self.confirmed
        deciding = [each for each in standing.readings if each.judgement == self.verdict]
        figures = listed(f"{_figure(each)}, against {_target(each)}" for each in deciding)
        if self.verdict == "meets":
            yield f"{winner} meets {listed(map(_target, deciding))}."
        elif self.verdict == "misses":
            yield f"Nothing reaches the target: the best, {winner}, has {figures}."
            if others := self._runners_up(lambda other: other.judgement != "misses"):
                yield (
                    f"The search had too few games to rule out {others}; "
                    "--games or --budget adds more."
                )
        elif self.verdict == "undecided":
            yield f"Undecided: {standing.games:,} games of {winner} give {figures}."
            estimates = [standing.games_to_decide(reading) for reading in deciding]
            if None in estimates:
                yield "It lies on the target's edge, or has too few deals to say how many would do."
            else:
                needed = max(filter(None, estimates))
                option = _roughly(self.config.games * needed / standing.games)
                yield f"About {_roughly(needed):,} would decide, as with --games {option}."

    def _max_and_min_sentences(self) -> Iterator[str]:
        if readings := [each for each in self.confirmed.readings if each.target.direction]:
            figures = listed(f"{_figure(each)} for {each.target}" for each in readings)
            yield f"{self.winner.name} is the best found, and has {figures}."
            best = self.ranking[0].standing
            if tied := self._runners_up(lambda other: not other.behind(best, _TIE_LEVEL)):
                yield f"The search could not tell it from {tied}."

    def _runners_up(self, condition: Callable[[Standing], bool]) -> str:
        others = (each for each in self.ranking[1:] if condition(each.standing))
        return listed(self.variants[each.variant].name for each in others)


def _figure(reading: TargetReading) -> str:
    decimals = table_places(reading.target.metric, [reading.value])
    return f"{number(reading.value, decimals)} with {reading.lineup}"


def _target(reading: TargetReading) -> str:
    target = reading.target
    return f"{target} to within {target.tolerance:g}" if target.tolerance else str(target)


def _roughly(games: float) -> int:
    """Round to two significant digits."""
    return int(float(f"{games:.2g}"))


def _changes(variant: Variant, base: Variant) -> dict[str, Any]:
    """Return the swept keys in which a variant differs from the base, with its values."""
    changes = {key: value for key, value in variant.swept.items() if value != base.swept[key]}
    if "rules.house_rules" in changes:  # each rule is written with its parameters
        changes = {
            key: value for key, value in changes.items() if not key.startswith(HOUSE_RULE_PREFIX)
        }
        changes["rules.house_rules"] = [rule.written for rule in variant.rules.house_rules]
    if not any(variant.rules.handicap) and not any(base.rules.handicap):
        changes.pop("rules.handicap", None)  # [0, 0, 0] is no change from [0, 0]
    return changes


def tune(
    config: ConfigSource = None,
    *,
    budget: float | None = None,
    out: Out = None,
    workers: int | Workers | None = None,
    address: str | None = None,
    resume: bool = False,
    progress: bool | Progress = True,
    **keys: Any,
) -> TuneResult:
    """Search a config's variants for the one that best meets its `target`.

    `budget` is the largest share of the whole sweep's games to play, by default a third. The other
    arguments are those of `run`. `resume` needs only `out`.
    """
    with Session(
        "tune", out=out, workers=workers, address=address, resume=resume, progress=progress
    ) as session:
        options = session.options({"budget": 1 / 3}, budget=budget)
        share = options["budget"]
        if not 0 < share <= 1:
            raise BadInputError(f"--budget must be above 0 and at most 1, not {share:g}")
        tournament = _begin_or_resume(session, config, Overrides(**keys), options)
        return _Search(session, tournament).play(share)


def _begin_or_resume(
    session: Session, source: ConfigSource, overrides: Overrides, options: Mapping[str, float]
) -> Tournament:
    if path := session.resume_path:
        return session.resume(path, source, overrides)
    config, variants = session.load(source, overrides)
    _checked_targets(config, variants)
    if len(variants) == 1:
        raise BadInputError("there is nothing to tune: the config needs a [sweep] or [variants]")
    return session.begin(config, variants, [range(1)] * len(variants), options)


def _checked_targets(config: Config, variants: Sequence[Variant]) -> list[Target]:
    bots = [bot.name for bot in variants[0].bots]
    return measurable_targets(config, [variant.rules for variant in variants], bots)


class _Search:
    """Plays the games that the race asks for, and then the winner's confirmation.

    A round is judged only on the deals asked for so far, even if the run holds more. So a resumed
    search makes the same choices.
    """

    def __init__(self, session: Session, tournament: Tournament) -> None:
        self._session, self._tournament = session, tournament
        self._config, self._variants = tournament.config, tournament.variants
        self._targets = _checked_targets(self._config, self._variants)
        self._games_per_deal = [entry.games_per_deal for entry in tournament.manifest.variants]
        #: How many deals the rounds so far have asked for, by variant.
        self._deal_counts: dict[int, int] = {}

    def play(self, budget_share: float) -> TuneResult:
        config, variants, search = self._config, self._variants, self._tournament
        session = self._session
        budget = int(budget_share * config.games * len(variants))
        min_games = min(_MIN_DEALS * max(self._games_per_deal), config.games)
        confirmation_games = min(max(int(budget * _CONFIRMATION_SHARE), min_games), config.games)

        with session.running(search):
            session.progress.say(
                f"Searching {len(variants):,} variants with seed {config.seed} "
                f"into {shortened(search.path)}"
            )
            ranking = race(
                self._play_round,
                [len(_changes(variant, variants[0])) for variant in variants],
                budget=budget - confirmation_games,
                min_games=min_games,
                max_games=config.games,
            )
        if not ranking:
            raise self._no_figures_error("any variant", search)

        winner = ranking[0].variant
        confirmation = self._confirmation(winner, confirmation_games)
        with session.running(confirmation, parent=search.path):
            session.progress.say(
                f"Confirming {variants[winner].name} in {shortened(confirmation.path)}"
            )
            session.play(confirmation)
        confirmed = self._standings(RunFolder.open(confirmation.path), [winner]).get(winner)
        if confirmed is None:
            raise self._no_figures_error("the winner", confirmation)
        return TuneResult(
            search=Run(search.path, metrics=config.metrics),
            confirmation=Run(confirmation.path, metrics=config.metrics),
            games=search.games_held + confirmation.games_held,
            config=config,
            variants=variants,
            ranking=ranking,
            confirmed=confirmed,
            doubts=_doubts(search),
        )

    def _play_round(self, variants: Sequence[int], games: int) -> Mapping[int, Standing]:
        search, counts = self._tournament, self._deal_counts
        counts |= {variant: self._deals_for(variant, games) for variant in variants}
        search.extend(counts)
        if search.missing():
            self._session.progress.say(
                f"Playing {len(variants):,} variants up to {games:,} games each."
            )
            self._session.play(search)
        search.split_at(counts)
        run = RunFolder.open(search.path)
        parts = tuple(part for part in run.parts if part.deals.stop <= counts[part.variant])
        return self._standings(replace(run, parts=parts), variants)

    def _confirmation(self, winner: int, games: int) -> Tournament:
        """Begin or resume the winner's run, in a folder inside the search's."""
        # Start after the last deal and the last fit of the search, or of a whole sweep with this
        # seed. The winner was picked for its luck with both.
        first = math.ceil(self._config.games / min(self._games_per_deal))
        first_fit = len(fits_among(range(first), self._config.fits))
        deals = [range(first, first)] * len(self._variants)
        deals[winner] = range(first, first + self._deals_for(winner, games))
        workers, path = self._session.workers, self._tournament.path / CONFIRMATION
        if not (path / MANIFEST).exists():
            return Tournament.begin(
                workers,
                path,
                self._config,
                self._variants,
                command="tune",
                deals=deals,
                first_fit=first_fit,
            )
        if [entry.deals for entry in Manifest.read(path).variants] != deals:
            raise BadInputError(f"{path} belongs to another search; move it away")
        return Tournament.resume(workers, path, None, Overrides(), command="tune")

    def _deals_for(self, variant: int, games: int) -> int:
        return max(games // self._games_per_deal[variant], 1)

    def _standings(self, run: RunFolder, variants: Sequence[int]) -> dict[int, Standing]:
        metrics = list(dict.fromkeys(target.metric for target in self._targets))
        runs = Runs([run])
        variants = [variant for variant in variants if not runs.entries[variant].beaten_by]
        return {
            variant: standing
            for variant, lineups in measure_variants(
                runs, variants, metrics, skill_ranking(runs, metrics)
            )
            if (standing := evaluate_targets(lineups, self._targets))
        }

    def _no_figures_error(self, whose: str, tournament: Tournament) -> SchokolyError:
        if any(entry.beaten_by for entry in tournament.manifest.variants):
            return SchokolyError(f"no variant wins. {' '.join(_doubts(tournament))}")
        names = ", ".join(target.name for target in self._targets)
        return SchokolyError(f"the games of {whose} give no figure for every target ({names})")


def _doubts(tournament: Tournament) -> list[str]:
    entries = tournament.manifest.variants
    return list(doubt_remarks(entries, range(len(entries)), lambda variant: entries[variant].name))


#: Plays the given variants until each has the given number of games, and returns their standings.
#: A variant is left out if its games give no figure for some target, or its bots were beaten.
PlayRound = Callable[[Sequence[int], int], Mapping[int, Standing]]


def race(
    play_round: PlayRound,
    change_counts: Sequence[int],
    *,
    budget: int,
    min_games: int,
    max_games: int,
) -> list[Candidate]:
    """Rank the variants, the winner first, with as few games as possible.

    `change_counts` says how many settings each variant changes, which breaks ties. The games of the
    variants still in the race double with each round. Each variant gets from `min_games` to
    `max_games`, and all together get at most `budget`, unless that is too small for `min_games`.
    """
    racing = list(range(len(change_counts)))
    games = min(max(int(budget * _FIRST_ROUND_SHARE / len(racing)), min_games), max_games)
    budget -= games * len(racing)

    dropped: list[Candidate] = []
    while True:
        ranking = _ranked(play_round(racing, games))
        if not ranking:
            return dropped
        leader = ranking[0].standing
        contenders = [each for each in ranking if not each.standing.behind(leader, _DROP_LEVEL)]
        more_games = min(games, max_games - games, budget // 2)
        if len(contenders) == 1 or more_games < math.ceil(games / 10):
            break
        # Only the last round may spend more than half of what is left.
        round_budget = budget if games + more_games == max_games else budget // 2
        favourites = {each.variant for each in _favourites(contenders, change_counts)}
        contenders.sort(key=lambda each: each.variant not in favourites)
        racing = sorted(each.variant for each in contenders[: max(2, round_budget // more_games)])
        dropped = [each for each in ranking if each.variant not in racing] + dropped
        games += more_games
        budget -= more_games * len(racing)
    winner = _favourites(ranking, change_counts)[-1]
    return [winner, *(each for each in ranking if each is not winner), *dropped]


def _ranked(standings: Mapping[int, Standing]) -> list[Candidate]:
    return sorted(map(Candidate._make, standings.items()), key=lambda each: each.standing.order)


def _favourites(ranking: Sequence[Candidate], change_counts: Sequence[int]) -> list[Candidate]:
    """Return the leader, then each variant tied with it that beats all before it on tie-breaks.

    The first tie-break is lying further inside the target ranges, and the second is changing fewer
    settings. So the last in the list would win if the race ended now.
    """

    def tie_break(candidate: Candidate) -> tuple[float, int]:
        return min(candidate.standing.depth, _SAFE_DEPTH), -change_counts[candidate.variant]

    leader = ranking[0]
    favourites = [leader]
    for candidate in ranking:
        is_better = tie_break(candidate) > tie_break(favourites[-1])
        if is_better and not candidate.standing.behind(leader.standing, _TIE_LEVEL):
            favourites.append(candidate)
    return favourites
