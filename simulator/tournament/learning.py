"""Has the bots learn a run's variants on the workers, and saves each fit in the run."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from simulator.bots.bot import Bot
from simulator.errors import HouseRuleError
from simulator.game.fitting import rules_for_fitting
from simulator.game.rules import Rules
from simulator.learning.planning import from_cache, save_in_cache
from simulator.records.manifest import FitEntry, Manifest, VariantEntry
from simulator.records.weights import LearntWeights, load_weights, save_weights
from simulator.records.writer import RunWriter
from simulator.tournament.plan import bot_entry
from simulator.tournament.variants import Variant
from simulator.words import counted
from simulator.workers.jobs import Task, run_tasks
from simulator.workers.pool import Workers

Key = TypeVar("Key")
#: A fit plays nothing itself. At each step it yields jobs, and is sent their results in order.
FitSteps = Generator[list[Callable[[], Any]], Any, LearntWeights]


class RunLearning:
    """What a run's bots have learnt. Variants whose rules play alike share one fit.

    Creating it raises BadInputError if the run's stored weights are missing or have been changed.
    """

    def __init__(self, writer: RunWriter, variants: Sequence[Variant]) -> None:
        self._writer, self._manifest, self._variants = writer, writer.manifest, variants
        self._by_name: dict[str, LearntWeights] = {}
        self._by_rules: dict[Rules, LearntWeights] = {}
        for entry, variant in zip(self._manifest.variants, variants, strict=True):
            if name := entry.weights:
                if name not in self._by_name:
                    self._by_name[name] = load_weights(writer.path, name)
                self._by_rules[rules_for_fitting(variant.rules)] = self._by_name[name]

    def reuse_fits_of(self, other: "RunLearning") -> None:
        """Take over the weights that another run with the same seed has learnt."""
        self._by_rules = other._by_rules | self._by_rules

    def variant_to_play(self, number: int) -> Variant:
        """Return a variant with its learnt weights, if any, given to the bots that learn."""
        variant, name = self._variants[number], self._manifest.variants[number].weights
        if name is None:
            return variant
        bots = tuple(with_weights(bot, self._by_name[name]) for bot in variant.bots)
        return replace(variant, bots=bots)

    def learn(self, workers: Workers, numbers: Iterable[int]) -> None:
        """Learn those of these variants that need it.

        Each fit is saved as it ends, so an interrupt loses only those that are under way.
        """
        pending = pending_fits(self._manifest, self._variants, numbers)
        for rules in [rules for rules in pending if rules in self._by_rules]:
            self._save(rules, pending.pop(rules), self._by_rules[rules])
        with closing(learn_rules(workers, pending, self._manifest.seed)) as finished:
            for rules, learnt in finished:
                self._save(rules, pending[rules], learnt)

    def _save(self, rules: Rules, numbers: list[int], learnt: LearntWeights) -> None:
        name = save_weights(learnt, self._writer.path)
        self._by_name[name] = self._by_rules[rules] = learnt
        for number in numbers:
            record_fit(self._manifest.variants[number], self._variants[number], learnt, name)
        self._writer.save_manifest()


def pending_fits(
    manifest: Manifest, variants: Sequence[Variant], numbers: Iterable[int]
) -> dict[Rules, list[int]]:
    """Group those of these variants that are yet to be learnt by the rules to fit weights for."""
    pending = defaultdict(list)
    for number in sorted(set(numbers)):
        if manifest.variants[number].learns and not manifest.variants[number].fit:
            pending[rules_for_fitting(variants[number].rules)].append(number)
    return pending


def record_fit(entry: VariantEntry, variant: Variant, learnt: LearntWeights, name: str) -> None:
    """Write a fit, saved under `name`, into the manifest's entry for a variant."""
    entry.weights, entry.fit = name, FitEntry(**learnt.model_dump(exclude={"weights"}))
    # In a run of `play`, an entry for the people follows those of the bots.
    entry.bots[: len(variant.bots)] = [
        bot_entry(bot, with_weights(bot, learnt)) for bot in variant.bots
    ]


def with_weights(bot: Bot, learnt: LearntWeights | None) -> Bot:
    """Return the bot with these weights if it is one that learns, and otherwise unchanged."""
    return replace(bot, learnt=learnt.weights) if learnt and bot.learns else bot


def learn_rules(
    workers: Workers, wanted: Iterable[Rules], seed: int
) -> Generator[tuple[Rules, LearntWeights], None, None]:
    """Yield weights for each set of rules: first the cached ones, then the others as they end."""
    cached = {rules: from_cache(rules, seed) for rules in wanted}
    yield from ((rules, learnt) for rules, learnt in cached.items() if learnt)
    uncached = [rules for rules, learnt in cached.items() if not learnt]
    if not uncached:
        return
    # These load the bots' evaluation, which most runs never need.
    from simulator.learning.fitting import MAX_STEPS, fit_weights
    from simulator.learning.self_play import play_game

    count = len(uncached)
    workers.progress.say(f"Learning {counted(count, 'set')} of rules by self-play.")
    workers.run_locally(play_game.load)
    fits = {rules: fit_weights(rules, seed) for rules in uncached}
    with workers.progress.line() as show:

        def on_progress(finished: int, steps: list[float]) -> None:
            done = finished + sum(min(step / MAX_STEPS, 1) for step in steps)
            show(f"{done:,.1f} of {count:,} learnt", done / count)

        on_progress(0, [])
        try:
            with closing(run_fits(workers, fits, on_progress)) as results:
                for rules, learnt in results:
                    save_in_cache(learnt, rules, seed)
                    yield rules, learnt
        except HouseRuleError as error:
            cause = f"{error.cause}; this was in a game that the bots played to learn it"
            raise HouseRuleError(error.rule, error.turn, cause) from None


def run_fits(
    workers: Workers,
    fits: Mapping[Key, FitSteps],
    on_progress: Callable[[int, list[float]], None] = lambda finished, steps: None,
) -> Generator[tuple[Key, LearntWeights], None, None]:
    """Run fits on the workers, and yield the key and the weights of each as it ends.

    `on_progress` is given the number of finished fits, and the steps done by each running one.
    """
    return run_tasks(workers, _FitTasks(fits, on_progress))


@dataclass(eq=False)
class _RunningFit:
    key: Any
    steps: FitSteps
    step: int = -1
    job_count: int = 0
    results: dict[int, Any] = field(default_factory=dict)  # by the job's index


class _FitTasks:
    """The jobs of several fits. A fit begins only when cores would idle, so few are half done."""

    def __init__(
        self, fits: Mapping[Any, FitSteps], on_progress: Callable[[int, list[float]], None]
    ) -> None:
        self._not_begun = deque(_RunningFit(key, steps) for key, steps in fits.items())
        self._running: list[_RunningFit] = []
        self._finished = 0
        self._ready: deque[Task[Any]] = deque()
        self._on_progress = on_progress

    def __bool__(self) -> bool:
        return bool(self._ready or self._not_begun)

    def seconds_left(self) -> float:
        return math.inf  # even one fit is worth starting Ray for

    def useful_cores(self) -> int:
        return len(self._not_begun) + len(self._running)

    def next_task(self, cores: int) -> Task[Any]:
        if not self._ready:
            self._running.append(fit := self._not_begun.popleft())
            self._begin_step(fit, next(fit.steps))
        return self._ready.popleft()

    def _begin_step(self, fit: _RunningFit, jobs: list[Callable[[], Any]]) -> None:
        fit.step, fit.job_count, fit.results = fit.step + 1, len(jobs), {}
        for index, job in reversed(list(enumerate(jobs))):
            on_result = partial(self._on_result, fit, index)
            self._ready.appendleft(Task("the games of a fit", job, on_result))

    def _on_result(
        self, fit: _RunningFit, index: int, result: Any
    ) -> list[tuple[Any, LearntWeights]]:
        fit.results[index] = result
        ended = []
        if len(fit.results) == fit.job_count:
            try:
                self._begin_step(fit, fit.steps.send([fit.results[i] for i in sorted(fit.results)]))
            except StopIteration as stop:
                self._running.remove(fit)
                self._finished += 1
                ended.append((fit.key, stop.value))
        steps = [each.step + len(each.results) / each.job_count for each in self._running]
        self._on_progress(self._finished, steps)
        return ended
