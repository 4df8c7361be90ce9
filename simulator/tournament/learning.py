"""The learning of a run's variants: what is still to be learnt, and noting what has been."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace

from simulator.config import Variant
from simulator.errors import HouseRuleError
from simulator.game.rules import Rules
from simulator.learning.caching import from_cache, save_in_cache
from simulator.learning.lessons import lesson_of
from simulator.plugins import Bot
from simulator.records.manifest import FitEntry, Manifest
from simulator.records.weights import Learnt, from_run, save_in_run
from simulator.records.writer import RunWriter
from simulator.workers.pool import Workers


def lessons_left(
    manifest: Manifest, variants: Sequence[Variant], wanted: Iterable[int]
) -> dict[Rules, list[int]]:
    """Those of the wanted variants that are yet to be learnt, by what there is to learn."""
    lessons = defaultdict(list)
    for number in sorted(set(wanted)):
        if manifest.variants[number].learns and not manifest.variants[number].fit:
            lessons[lesson_of(variants[number].rules)].append(number)
    return lessons


class Learning:
    """BadInputError if the weights that the run has are not as it left them."""

    def __init__(self, writer: RunWriter, variants: Sequence[Variant]) -> None:
        self._writer, self._manifest, self._variants = writer, writer.manifest, variants
        self._learnt: dict[str, Learnt] = {}
        self.by_lesson: dict[Rules, Learnt] = {}
        for entry, variant in zip(self._manifest.variants, variants, strict=True):
            if name := entry.weights:
                self._learnt[name] = self._learnt.get(name) or from_run(writer.path, name)
                self.by_lesson[lesson_of(variant.rules)] = self._learnt[name]

    def taught(self, number: int) -> Variant:
        """The variant, with its bots as they play it."""
        variant, name = self._variants[number], self._manifest.variants[number].weights
        if name is None:
            return variant
        return replace(
            variant, bots=tuple(_taught(bot, self._learnt[name]) for bot in variant.bots)
        )

    def learn(self, workers: Workers, wanted: Iterable[int]) -> None:
        """Each fit is saved as it ends, so an interrupt loses only those under way."""
        seed, lessons = self._manifest.seed, lessons_left(self._manifest, self._variants, wanted)
        for lesson in list(lessons):
            if known := self.by_lesson.get(lesson) or from_cache(lesson, seed):
                self._note(lesson, lessons.pop(lesson), known)
        if not lessons:
            return
        from simulator.learning.course import course
        from simulator.learning.practice import play_game
        from simulator.learning.teaching import learn_all

        count, progress = len(lessons), workers.progress
        progress.say(f"Learning {count:,} set{'s' * (count > 1)} of rules by self-play.")
        workers.here(play_game.load)
        courses = {lesson: course(lesson, seed) for lesson in lessons}
        with progress.line() as show:

            def on_progress(done: float) -> None:
                show(f"{done:,.1f} of {count:,} learnt", done / count)

            try:
                with closing(learn_all(workers, courses, on_progress)) as finished:
                    for lesson, learnt in finished:
                        save_in_cache(learnt, lesson, seed)
                        self._note(lesson, lessons[lesson], learnt)
            except HouseRuleError as error:
                cause = f"{error.cause}; this was in a game that the bots played to learn it"
                raise HouseRuleError(error.rule, error.turn, cause) from None

    def _note(self, lesson: Rules, numbers: list[int], learnt: Learnt) -> None:
        name = save_in_run(learnt, self._writer.path)
        self._learnt[name] = self.by_lesson[lesson] = learnt
        for number in numbers:
            entry = self._manifest.variants[number]
            entry.weights, entry.fit = name, FitEntry(**learnt.model_dump(exclude={"weights"}))
            for own, bot in zip(entry.bots, self.taught(number).bots, strict=True):
                if bot.learnt:
                    own.unlearnt, own.identity = own.identity, bot.identity
        self._writer.save_manifest()


def _taught(bot: Bot, learnt: Learnt) -> Bot:
    return replace(bot, learnt=learnt.weights) if bot.learns else bot
