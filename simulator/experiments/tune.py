"""`simulator.tune`: find the variant nearest to the target, and confirm it.

The variants race, and the winner plays fresh deals, because its figure in the race is biased in its
favour. A grid that is too large to race is first searched by trials, and only their best race.
"""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from simulator.analysis.learning import doubt_remarks
from simulator.analysis.runs import Runs
from simulator.analysis.targets import Standing, Target, measurable_targets, standings
from simulator.bots.copies import restore_rule_files, save_rules
from simulator.config.loading import ConfigSource, Overrides
from simulator.config.model import MAX_VARIANTS, Config
from simulator.config.variants import SpecMaker
from simulator.errors import BadInputError, SchokolyError
from simulator.experiments.open_run import Run
from simulator.experiments.session import Out, Session
from simulator.experiments.tuning.budget import Budget, Start, finalist_count
from simulator.experiments.tuning.race import Candidate, race
from simulator.experiments.tuning.result import TuneResult, changes_from
from simulator.experiments.tuning.trials import Space, Trials
from simulator.experiments.tuning.winner import write_winner
from simulator.paths import shortened
from simulator.progress import Progress
from simulator.records.folder import RunFolder
from simulator.records.manifest import CONFIRMATION, MANIFEST, TRIALS, Manifest
from simulator.tournament.plan import seeded
from simulator.tournament.tournament import Tournament
from simulator.tournament.variants import BaseBots, Variant, load_bots, meeting_require
from simulator.typed_values import parse_count
from simulator.words import counted
from simulator.workers.pool import Workers


def tune(
    config: ConfigSource = None,
    *,
    trials: int | str | None = None,
    budget: float | None = None,
    out: Out = None,
    workers: int | Workers | None = None,
    address: str | None = None,
    resume: bool = False,
    progress: bool | Progress = True,
    **keys: Any,
) -> TuneResult:
    """Search a config's variants for the one that best meets its `target`.

    Without `trials` all of them are played. With it, at most so many are, and an optimiser chooses
    which. `budget` is the largest share to play of the games of a sweep of that many variants, by
    default a third. The other arguments are those of `run`. `resume` needs only `out`.
    """
    with Session(
        "tune", out=out, workers=workers, address=address, resume=resume, progress=progress
    ) as session:
        options = read_options(session, budget, trials)
        if path := session.resume_path:
            if path.name in (TRIALS, CONFIRMATION) and (path.parent / MANIFEST).exists():
                raise BadInputError(f"{path} is a part of a tune; resume {path.parent} instead")
            return _Tuning(session, session.resume(path, config, Overrides(**keys)), options).play()
        loaded, variants, space = load_tune(session, config, Overrides(**keys), options.trials)
        racing = variants[:1] if space else variants  # the finalists join later
        run = session.begin(loaded, racing, [range(1)] * len(racing), options._asdict())
        return _Tuning(session, run, options).play(space)


class Options(NamedTuple):
    budget: float
    trials: int  # 0 if the whole grid races


def read_options(session: Session, budget: float | None, trials: int | str | None) -> Options:
    count = None if trials is None else parse_count("--trials", trials)
    if count is not None and not 2 <= count <= MAX_VARIANTS:
        raise BadInputError(f"--trials must be from 2 to {MAX_VARIANTS:,}, not {count:,}")
    path = session.resume_path
    if count and path and not Manifest.read(path).options.get("trials"):
        raise BadInputError("cannot resume with --trials: this tune races its whole grid")
    options = session.options({"budget": 1 / 3, "trials": 0}, budget=budget, trials=count)
    if not 0 < (share := options["budget"]) <= 1:
        raise BadInputError(f"--budget must be above 0 and at most 1, not {share:g}")
    return Options(share, int(options["trials"]))


def load_tune(
    session: Session, source: ConfigSource, overrides: Overrides, trials: int
) -> tuple[Config, list[Variant], Space | None]:
    """Check a new tune. Return its config, the variants that play first, and any space."""
    space = None
    if not trials:
        config, variants = session.load(source, overrides)
    elif not (config := seeded(session.config(source, overrides))).sweep:
        raise BadInputError("--trials searches a grid, so the config needs a [sweep]")
    else:
        space = Space(SpecMaker(config), load_bots(config), session.progress)
        variants = space.first_round(trials)
        session.workers.check([], space.house_rules)
    _checked_targets(config, variants)
    if len(variants) == 1:
        raise BadInputError("there is nothing to tune: the config needs a [sweep] or [variants]")
    if not meeting_require(config, variants):
        raise BadInputError("require: no variant meets all the conditions")
    return config, variants, space


def _checked_targets(config: Config, variants: Sequence[Variant]) -> list[Target]:
    bots = [bot.name for bot in variants[0].bots]
    return measurable_targets(config, [variant.rules for variant in variants], bots)


class _Tuning:
    """Plays the stages of a tune. The race is `run`, and the other stages are runs in its folder.

    Each choice rests only on the deals asked for so far, even if a run holds more. So a resumed
    tune makes the same choices.
    """

    def __init__(self, session: Session, run: Tournament, options: Options) -> None:
        self._session, self._run, self._options = session, run, options
        self._config, self._variants = run.config, run.variants
        self._say = session.progress.say
        self._targets: list[Target] = []
        self._trial_games = 0
        #: How many deals the rounds of the race have asked for so far, by variant.
        self._deal_counts: dict[int, int] = {}

    def play(self, space: Space | None = None) -> TuneResult:
        """Play what is missing. A new search brings its `space`."""
        config, variants, run, session = self._config, self._variants, self._run, self._session
        if self._options.trials:
            with ExitStack() as on_failure:
                on_failure.push(run)
                self._play_trials(space or self._stored_space())
                on_failure.pop_all()
        budget = Budget.of(config, variants, *self._options)
        with session.running(run):
            self._targets = self._targets or _checked_targets(config, variants)
            ranking = self._race(budget)
        if not ranking:
            raise self._no_figures_error("any variant", run)

        winner = variants[ranking[0].variant]
        labels = Runs.open(run.path).labels
        start = Start.of_confirmation(config, variants)
        deals = [range(start.deal, start.deal)] * len(variants)
        deals[winner.number] = start.deals(config, winner, budget.confirmation)
        confirmation = self._stage(CONFIRMATION, config, variants, deals, start)
        with session.running(confirmation, parent=run.path):
            self._say(f"Confirming “{labels[winner.number]}” in {shortened(confirmation.path)}")
            session.play(confirmation)
        confirmed = standings(RunFolder.open(confirmation.path), [winner.number], self._targets)
        if not (standing := dict(confirmed).get(winner.number)):
            raise self._no_figures_error("the winner", confirmation)
        opened = partial(Run, metrics=config.metrics)
        return TuneResult(
            trials=opened(run.path / TRIALS) if self._options.trials else None,
            search=opened(run.path),
            confirmation=opened(confirmation.path),
            config_file=write_winner(run.path, config, winner),
            games=self._trial_games + run.games_held + confirmation.games_held,
            config=config,
            variants=variants,
            labels=labels,
            ranking=ranking,
            confirmed=standing,
            doubts=_doubts(run),
        )

    def _stored_space(self) -> Space:
        maker = SpecMaker(self._config, restore_rule_files(self._run.path))
        return Space(maker, BaseBots(self._variants[0].bots), self._session.progress)

    def _play_trials(self, space: Space) -> None:
        """Play the trials, and enter the best of them in the race."""
        config, run, count = self._config, self._run, min(self._options.trials, space.size)
        self._options = self._options._replace(trials=count)
        save_rules(space.house_rules, run.path)  # so that an edit cannot change later trials
        first, start = space.first_round(count), Start.of_trials(config)
        self._targets = _checked_targets(config, first)
        games = Budget.of(config, first, *self._options).each_trial
        deals_for = partial(start.deals, config, games=games)
        # It is a full fit, so neither the cache nor pooled runs need to tell it from others.
        one_fit = config.model_copy(update={"fits": 1})
        played = self._stage(TRIALS, one_fit, first, list(map(deals_for, first)), start)
        with self._session.running(played, parent=run.path):
            self._say(
                f"Searching {counted(space.grid.size, 'variant')} by up to {count:,} trials of "
                f"{games:,} games, with seed {config.seed} into {shortened(run.path)}"
            )
            trials = Trials(self._session, played, space, self._targets)
            trials.play(count, deals_for)
        self._trial_games = played.games_held
        if beaten := sum(bool(entry.beaten_by) for entry in played.manifest.variants):
            self._session.progress.warn(
                f"{counted(beaten, 'trial')} could not go on: a simple challenger still beats "
                "what the bots learnt."
            )
        if len(run.variants) == 1:
            if not (best := trials.finalists(finalist_count(count))):
                raise self._no_figures_error("any trial", played)
            finalists = [replace(each, number=n, steps=None) for n, each in enumerate(best, 1)]
            run.add(finalists, [range(1)] * len(finalists))

    def _race(self, budget: Budget) -> list[Candidate]:
        config, variants = self._config, self._variants
        changes = [len(changes_from(variant, variants[0])) for variant in variants]
        if self._options.trials:
            # Finalists are nearly always tied, so the simplest would win in place of the best.
            changes = [0] * len(variants)
            self._say(
                f"Racing the base and {counted(len(variants) - 1, 'finalist')} on fresh deals."
            )
        else:
            path = shortened(self._run.path)
            self._say(f"Searching {len(variants):,} variants with seed {config.seed} into {path}")
        may_win = {variant.number for variant in meeting_require(config, variants)}
        if 0 not in may_win:
            self._say("The base does not meet require, so it plays only for comparison.")
        return race(
            partial(self._play_round, may_win),
            changes,
            budget=budget.race,
            min_games=budget.min_games,
            max_games=config.games,
        )

    def _play_round(
        self, may_win: set[int], racing: Sequence[int], games: int
    ) -> Mapping[int, Standing]:
        run, counts = self._run, self._deal_counts
        counts |= {n: Start().deals(self._config, self._variants[n], games).stop for n in racing}
        run.extend(counts)
        if run.missing():
            self._say(f"Playing {len(racing):,} variants up to {games:,} games each.")
            self._session.play(run)
        run.split_at(counts)
        folder = RunFolder.open(run.path)
        parts = tuple(part for part in folder.parts if part.deals.stop <= counts[part.variant])
        judged = [number for number in racing if number in may_win]
        return dict(standings(replace(folder, parts=parts), judged, self._targets))

    def _stage(
        self,
        name: str,
        config: Config,
        variants: Sequence[Variant],
        deals: Sequence[range],
        start: Start,
    ) -> Tournament:
        """Begin the run of a stage with these variants, or resume it."""
        workers, path = self._session.workers, self._run.path / name
        if not (path / MANIFEST).exists():
            return Tournament.begin(
                workers, path, config, variants, command="tune", deals=deals, skip_fits=start.fit
            )
        stored = Manifest.read(path)
        # Another release of Optuna or NumPy may propose other trials, and those played still count.
        compared = 1 if name == TRIALS else None
        stored_deals = [entry.deals for entry in stored.variants]
        if stored.seed != config.seed or stored_deals[:compared] != list(deals[:compared]):
            raise BadInputError(f"{path} belongs to another search; move it away")
        return Tournament.resume(workers, path, None, Overrides(), command="tune")

    def _no_figures_error(self, whose: str, tournament: Tournament) -> SchokolyError:
        if any(entry.beaten_by for entry in tournament.manifest.variants):
            return SchokolyError(f"no variant wins. {' '.join(_doubts(tournament))}")
        names = ", ".join(target.name for target in self._targets)
        return SchokolyError(f"the games of {whose} give no figure for every target ({names})")


def _doubts(tournament: Tournament) -> list[str]:
    entries = tournament.manifest.variants
    return list(doubt_remarks(entries, range(len(entries)), lambda variant: entries[variant].name))
