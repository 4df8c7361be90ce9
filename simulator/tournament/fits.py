"""Finds or learns the fits that a run's deals need, and saves them in the run."""

import math
from collections import defaultdict
from collections.abc import Collection, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from simulator.bots.bot import Bot
from simulator.bots.supervise.client import run_with_rules
from simulator.game.fitting import rules_for_fitting
from simulator.game.rules import Rules
from simulator.learning.known_fits import effort, known_fit, save_in_cache
from simulator.records.fits import Fit, load_fit, save_fits
from simulator.records.manifest import Manifest, VariantEntry
from simulator.records.parts import Span
from simulator.records.writer import RunWriter
from simulator.tournament.variants import Variant
from simulator.words import as_duration, counted
from simulator.workers.jobs import Task, run_tasks
from simulator.workers.pool import Workers

#: An estimate times at most so many sets of rules, and scales up.
_MAX_TIMED = 6


class FitKey(NamedTuple):
    """All that a fit depends on. Variants whose rules play alike have the same keys."""

    rules: Rules
    number: int


class RunFits:
    """The fits of a run. Creating it raises BadInputError if a stored one is lost or changed."""

    def __init__(self, writer: RunWriter, variants: Sequence[Variant]) -> None:
        self._writer, self._manifest, self._variants = writer, writer.manifest, variants
        names = {name for entry in self._manifest.variants for name in entry.fits.values()}
        self._by_name = {name: load_fit(writer.path, name) for name in sorted(names)}

    def weights_for(self, span: Span) -> dict[int, Mapping[str, Any]]:
        """Return the weights that play these deals, by the number of their fit."""
        entry = self._manifest.variants[span.variant]
        return {n: self._by_name[entry.fits[str(n)]].weights for n in entry.fits_in(span.deals)}

    def prepare(self, workers: Workers, spans: Iterable[Span]) -> None:
        """Get every fit that these deals need.

        Each is saved as it is learnt, so an interrupt loses only those that are under way.
        """
        wanted = missing_fits(self._manifest, self._variants, spans)
        if not wanted:
            return
        stored = {
            FitKey(rules_for_fitting(variant.rules), int(number)): self._by_name[name]
            for entry, variant in zip(self._manifest.variants, self._variants, strict=True)
            for number, name in entry.fits.items()
        }
        known = {key: fit for key in wanted if (fit := stored.get(key) or known_fit(*key))}
        self._save(known, wanted)
        with closing(learn(workers, [key for key in wanted if key not in known])) as finished:
            for key, fit in finished:
                self._save({key: fit}, wanted)

    def _save(self, fits: Mapping[FitKey, Fit], users: Mapping[FitKey, list[VariantEntry]]) -> None:
        names = save_fits(fits.values(), self._writer.path)
        for (key, fit), name in zip(fits.items(), names, strict=True):
            self._by_name[name] = fit
            for entry in users[key]:
                entry.add_fit(key.number, name, fit.beaten_by)
        self._writer.save_manifest()


def missing_fits(
    manifest: Manifest, variants: Sequence[Variant], spans: Iterable[Span]
) -> dict[FitKey, list[VariantEntry]]:
    """Return each fit that these deals need and the run lacks, with the variants that need it."""
    missing = defaultdict(list)
    for variant, deals in spans:
        entry = manifest.variants[variant]
        if numbers := [n for n in entry.fits_in(deals) if str(n) not in entry.fits]:
            rules = rules_for_fitting(variants[variant].rules)
            for number in numbers:
                missing[FitKey(rules, number)].append(entry)
    return missing


def with_weights(bot: Bot, weights: Mapping[str, Any] | None) -> Bot:
    """Return the bot with these weights if it is one that learns, and otherwise unchanged."""
    return replace(bot, learnt=weights) if weights and bot.learns else bot


def learning_seconds(workers: Workers, keys: Collection[FitKey]) -> float:
    """Estimate one core's time to learn these fits."""
    if not keys:
        return 0.0
    from simulator.learning.fitting import estimate_seconds  # slow: it loads the bots' evaluation

    distinct = list(dict.fromkeys(key.rules for key in keys))
    sample = distinct[:: math.ceil(len(distinct) / _MAX_TIMED)]
    jobs = (partial(run_with_rules, rules, estimate_seconds, rules, effort()) for rules in sample)
    return float(sum(map(workers.run_locally, jobs)) * len(keys) / len(sample))


def describe_fits(keys: Collection[FitKey]) -> str:
    return (
        f"{counted(len(keys), 'fit')} for {counted(len({k.rules for k in keys}), 'set')} of rules"
    )


def learn(workers: Workers, keys: Sequence[FitKey]) -> Generator[tuple[FitKey, Fit], None, None]:
    """Say what these fits will cost, learn them, and yield each as it ends."""
    if not keys:
        return
    from simulator.learning.self_play import play_game

    workers.run_locally(play_game.load)  # so that the workers find it compiled
    seconds = learning_seconds(workers, keys)
    workers.progress.say(
        f"Learning {describe_fits(keys)}: about {as_duration(seconds)} of one core's time. "
        "Later runs reuse them. --no-learn skips this, for a provisional look."
    )
    tasks = _FitTasks(keys, seconds / len(keys))
    with workers.progress.line() as show, closing(run_tasks(workers, tasks)) as finished:
        show(f"0 of {len(keys):,} fits learnt", 0)
        for done, (key, fit) in enumerate(finished, 1):
            save_in_cache(fit, *key)
            show(f"{done:,} of {len(keys):,} fits learnt", done / len(keys))
            yield key, fit


class _FitTasks:
    """A job for each fit."""

    def __init__(self, keys: Sequence[FitKey], seconds_each: float) -> None:
        self._waiting, self._seconds_each = list(reversed(keys)), seconds_each

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def seconds_left(self) -> float:
        return len(self._waiting) * self._seconds_each

    def useful_cores(self) -> int:
        return len(self._waiting)

    def next_task(self, cores: int) -> Task[tuple[FitKey, Fit]]:
        from simulator.learning.fitting import fit_weights

        key = self._waiting.pop()
        job = partial(run_with_rules, key.rules, fit_weights, *key, effort())
        return Task(f"fit {key.number}", job, lambda fit: [(key, fit)])
