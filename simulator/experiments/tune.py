"""Search a sweep for the variant nearest to the target, and confirm it on fresh deals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from simulator.analysis.balance import ladder
from simulator.analysis.measures import measure_variants
from simulator.analysis.standings import Standing, standing_of
from simulator.analysis.targets import Target, measurable_targets, read_targets
from simulator.config.model import Config
from simulator.config.overrides import Overrides, Source
from simulator.errors import BadInputError, SchokolyError
from simulator.experiments.play import read_variants
from simulator.experiments.race import race
from simulator.experiments.run import Run
from simulator.experiments.tuned import Tuned, changes_of
from simulator.experiments.venue import Out, Venue
from simulator.progress import Progress
from simulator.records.folder import RunFolder
from simulator.records.manifest import CONFIRMATION, MANIFEST, Manifest
from simulator.tournament.plan import learns
from simulator.tournament.tournament import Tournament
from simulator.tournament.variants import Variant
from simulator.workers.pool import Workers

SCREENING = "screening"

#: The confirmation gets this share of the budget, up to the config's `games`.
_CONFIRMING_SHARE = 0.25
#: Fewer deals than this tell nothing, whatever the budget.
_MIN_DEALS = 30


def tune(
    config: Source = None,
    *,
    budget: float | None = None,
    out: Out = None,
    workers: int | Workers | None = None,
    address: str | None = None,
    resume: bool = False,
    progress: bool | Progress = True,
    **keys: Any,
) -> Tuned:
    """Search a config's variants for the one that best meets its `target`.

    `budget` is the share of the whole sweep's games to play at most: by default a third. The other
    arguments are `run`'s. `resume` needs only `out`.
    """
    with Venue("tune", out, workers, address, resume, progress) as venue:
        options = venue.options({"budget": 1 / 3}, budget=budget)
        if not 0 < options["budget"] <= 1:
            raise BadInputError(
                f"--budget must be above 0 and at most 1, not {options['budget']:g}"
            )
        search = _Search(venue, _tournament(venue, config, Overrides(**keys), options))
        return search.play(options["budget"])


def _tournament(
    venue: Venue, source: Source, overrides: Overrides, options: Mapping[str, float]
) -> Tournament:
    if venue.resumed:
        return Tournament.resume(
            venue.workers, venue.resumed, source, overrides, command="tune", check=read_targets
        )
    config, variants = read_variants("tune", source, overrides, venue.progress)
    _targets(config, variants)
    if len(variants) == 1:
        raise BadInputError("there is nothing to tune: the config needs a [sweep] or [variants]")
    # Where there is learning, the first round is played without, in a run of its own.
    deals = [range(0 if any(learns(config, each) for each in variants) else 1)] * len(variants)
    with venue.new_folder() as path:
        return Tournament.begin(
            venue.workers, path, config, variants, command="tune", deals=deals, options=options
        )


class _Search:
    """Each round is judged on its own deals alone, so a resumed search takes the same course."""

    def __init__(self, venue: Venue, tournament: Tournament) -> None:
        self._venue, self._tournament = venue, tournament
        self._config, self._variants = tournament.config, tournament.variants
        self._targets = _targets(self._config, self._variants)
        self._per_deal = [entry.games_per_deal for entry in tournament.manifest.variants]
        #: By variant, how many deals the rounds so far have asked for.
        self._stops: dict[int, int] = {}
        self._must_screen = any(entry.learns for entry in tournament.manifest.variants)
        self._screened = 0  # games

    def play(self, share: float) -> Tuned:
        config, variants, search = self._config, self._variants, self._tournament
        budget = int(share * config.games * len(variants))
        least = min(_MIN_DEALS * max(self._per_deal), config.games)
        confirming = min(max(int(budget * _CONFIRMING_SHARE), least), config.games)
        with self._venue.hosting(search):
            self._venue.progress.say(
                f"Searching {len(variants):,} variants with seed {config.seed} into {search.path}"
            )
            changes = [len(changes_of(variant, variants[0])) for variant in variants]
            places = race(
                self._assess,
                changes,
                budget=budget - confirming,
                least=least,
                most=config.games,
                screening=self._must_screen,
            )
        if not places:
            raise _no_figures(self._targets, "any variant")
        winner = places[0].variant
        confirmation = self._confirmation(search.path / CONFIRMATION, winner, confirming)
        with self._venue.hosting(confirmation, within=search.path):
            self._venue.progress.say(f"Confirming {variants[winner].name} in {confirmation.path}")
            self._venue.play(confirmation)
        confirmed = self._standings(RunFolder.open(confirmation.path), [winner]).get(winner)
        if confirmed is None:
            raise _no_figures(self._targets, "the winner")
        first, second = (Run(run.path, metrics=config.metrics) for run in (search, confirmation))
        games = self._screened + search.games_held + confirmation.games_held
        return Tuned(first, second, games, config, variants, places, confirmed)

    def _assess(self, field: Sequence[int], games: int) -> Mapping[int, Standing]:
        if self._must_screen:
            self._must_screen = False
            return self._screen(games)
        search, stops = self._tournament, self._stops
        stops |= {variant: self._deals(variant, games) for variant in field}
        search.extend(stops)
        if search.missing():
            self._venue.progress.say(f"Playing {len(field):,} variants up to {games:,} games each.")
            self._venue.play(search)
        search.split_at(stops)
        run = RunFolder.open(search.path)
        parts = tuple(part for part in run.parts if part.deals.stop <= stops[part.variant])
        return self._standings(replace(run, parts=parts), field)

    def _screen(self, games: int) -> Mapping[int, Standing]:
        every, path = range(len(self._variants)), self._tournament.path / SCREENING
        config = self._config.model_copy(update={"learn": False})
        screening = self._stage(path, config, [range(self._deals(each, games)) for each in every])
        with screening:
            self._venue.progress.say(f"Screening {len(every):,} variants without learning them.")
            self._venue.play(screening)
        self._screened = screening.games_held
        return self._standings(RunFolder.open(path), every)

    def _confirmation(self, path: Path, winner: int, games: int) -> Tournament:
        # Beyond the deals of the search, and of a whole sweep with this seed.
        first = -(-self._config.games // min(self._per_deal))
        fresh = [range(first, first)] * len(self._variants)
        fresh[winner] = range(first, first + self._deals(winner, games))
        confirmation = self._stage(path, self._config, fresh)
        confirmation.learn_from(self._tournament)
        return confirmation

    def _stage(self, path: Path, config: Config, deals: list[range]) -> Tournament:
        """A run inside the search's own, begun or taken up again."""
        workers = self._venue.workers
        if not (path / MANIFEST).exists():
            return Tournament.begin(
                workers, path, config, self._variants, command="tune", deals=deals
            )
        if [entry.deals for entry in Manifest.read(path).variants] != deals:
            raise BadInputError(f"{path} belongs to another search; move it away")
        return Tournament.resume(workers, path, None, Overrides(), command="tune")

    def _deals(self, variant: int, games: int) -> int:
        return max(games // self._per_deal[variant], 1)

    def _standings(self, run: RunFolder, variants: Sequence[int]) -> dict[int, Standing]:
        metrics = list(dict.fromkeys(target.metric for target in self._targets))
        measured = measure_variants(run, variants, metrics, ladder(run, metrics))
        found = ((variant, standing_of(lineups, self._targets)) for variant, lineups in measured)
        return {variant: standing for variant, standing in found if standing}


def _no_figures(targets: list[Target], whose: str) -> SchokolyError:
    names = ", ".join(target.name for target in targets)
    return SchokolyError(f"the games of {whose} give no figure for every target ({names})")


def _targets(config: Config, variants: Sequence[Variant]) -> list[Target]:
    bots = [bot.name for bot in variants[0].bots]
    return measurable_targets(config, [variant.rules for variant in variants], bots)
