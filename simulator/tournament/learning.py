"""The learning of a run's variants: what is still to be learnt, and noting what has been."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace

from simulator.bots.bot import Bot
from simulator.errors import HouseRuleError
from simulator.game.fitting import lesson_of
from simulator.game.rules import Rules
from simulator.learning.caching import from_cache, save_in_cache
from simulator.records.manifest import FitEntry, Manifest, VariantEntry
from simulator.records.weights import Learnt, from_run, save_in_run
from simulator.records.writer import RunWriter
from simulator.tournament.variants import Variant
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
        return replace(variant, bots=tuple(taught(bot, self._learnt[name]) for bot in variant.bots))

    def learn(self, workers: Workers, wanted: Iterable[int]) -> None:
        """Each fit is saved as it ends, so an interrupt loses only those under way."""
        lessons = lessons_left(self._manifest, self._variants, wanted)
        for lesson in [lesson for lesson in lessons if lesson in self.by_lesson]:
            self._note(lesson, lessons.pop(lesson), self.by_lesson[lesson])
        with closing(learn_lessons(workers, lessons, self._manifest.seed)) as finished:
            for lesson, learnt in finished:
                self._note(lesson, lessons[lesson], learnt)

    def _note(self, lesson: Rules, numbers: list[int], learnt: Learnt) -> None:
        name = save_in_run(learnt, self._writer.path)
        self._learnt[name] = self.by_lesson[lesson] = learnt
        for number in numbers:
            note_fit(self._manifest.variants[number], self._variants[number], learnt, name)
        self._writer.save_manifest()


def learn_lessons(
    workers: Workers, lessons: Iterable[Rules], seed: int
) -> Generator[tuple[Rules, Learnt], None, None]:
    """Each as it is learnt, or found in the cache."""
    cached = {lesson: from_cache(lesson, seed) for lesson in lessons}
    yield from ((lesson, known) for lesson, known in cached.items() if known)
    if not (new := [lesson for lesson, known in cached.items() if not known]):
        return
    from simulator.learning.course import course
    from simulator.learning.practice import play_game
    from simulator.tournament.teaching import learn_all

    count, progress = len(new), workers.progress
    progress.say(f"Learning {count:,} set{'s' * (count > 1)} of rules by self-play.")
    workers.here(play_game.load)
    courses = {lesson: course(lesson, seed) for lesson in new}
    with progress.line() as show:

        def on_progress(done: float) -> None:
            show(f"{done:,.1f} of {count:,} learnt", done / count)

        try:
            with closing(learn_all(workers, courses, on_progress)) as finished:
                for lesson, learnt in finished:
                    save_in_cache(learnt, lesson, seed)
                    yield lesson, learnt
        except HouseRuleError as error:
            cause = f"{error.cause}; this was in a game that the bots played to learn it"
            raise HouseRuleError(error.rule, error.turn, cause) from None


def note_fit(entry: VariantEntry, variant: Variant, learnt: Learnt, name: str) -> None:
    """Have a variant's entry say that it was learnt, with the weights that its run calls `name`."""
    entry.weights, entry.fit = name, FitEntry(**learnt.model_dump(exclude={"weights"}))
    for own, bot in zip(entry.bots, variant.bots, strict=False):  # any people come last
        if bot.learns:
            own.unlearnt, own.identity = own.identity, taught(bot, learnt).identity


def taught(bot: Bot, learnt: Learnt | None) -> Bot:
    return replace(bot, learnt=learnt.weights) if learnt and bot.learns else bot
