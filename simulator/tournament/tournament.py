"""A run that is being played. `run`, `sweep`, `compare` and `tune` are all built on it."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Self

from simulator.bots.bot import Bot, distinct
from simulator.bots.copies import save_bots, save_rules
from simulator.config.model import Config
from simulator.config.overrides import Overrides, Source
from simulator.errors import BadInputError
from simulator.records.manifest import IDS_PER_VARIANT, Manifest, Status
from simulator.records.parts import BOTS, Part, Span, spans_in, without_overlaps
from simulator.records.writer import RunWriter, WriteError, check_unused
from simulator.tournament import resume
from simulator.tournament.backlog import Backlog
from simulator.tournament.batch import Outcome, PlannedBatch
from simulator.tournament.dispatch import outcomes
from simulator.tournament.forfeits import Probation
from simulator.tournament.learning import Learning
from simulator.tournament.plan import PLANNED, end_deals_at, house_rules_of, plan, seeded
from simulator.tournament.restoring import restored_variants
from simulator.tournament.variants import Variant
from simulator.workers.pool import Workers

#: So often the times for a move are saved, and the disk is made to keep every part so far.
_SAVE_SECONDS = 15.0


class Tournament:
    """Holds a run's folder. Leaving the `with` block marks it complete, or else interrupted."""

    def __init__(
        self,
        workers: Workers,
        writer: RunWriter,
        config: Config,
        variants: Sequence[Variant],
        held: Iterable[Span] = (),
    ) -> None:
        self.path = writer.path
        self.manifest: Manifest = writer.manifest
        self.config = config
        self._workers = workers
        self._writer = writer
        self.variants = list(variants)
        self._held = list(held)
        self._learning = Learning(writer, self.variants)

    @classmethod
    def begin(
        cls,
        workers: Workers,
        path: Path,
        config: Config,
        variants: Sequence[Variant],
        *,
        command: str,
        deals: Sequence[range] | None = None,
        options: Mapping[str, float] | None = None,
    ) -> Self:
        """Make the folder of a new run. Bad input is refused before anything is written.

        Variants are numbered by their places in `variants`. Each gets the deals that
        `config.games` asks for, or its range in `deals`, which may be empty.
        """
        check_unused(path)
        config = seeded(config)
        manifest = plan(config, variants, command, deals)
        manifest.options.update(options or {})
        workers.check(_bots_of(variants), house_rules_of(variants))
        return cls(workers, RunWriter.create(path, manifest, copies_of(variants)), config, variants)

    @classmethod
    def resume(
        cls,
        workers: Workers,
        path: Path,
        source: Source,
        overrides: Overrides,
        *,
        command: str,
        check: Callable[[Config], object] = lambda config: None,
    ) -> Self:
        """Take over a run, and drop its damaged parts. A run that is refused is left as it was.

        `check` may refuse the config with which the run would go on.
        """
        warn = workers.progress.warn
        with ExitStack() as on_failure:
            writer = on_failure.enter_context(RunWriter.reopen(path))
            manifest, before = writer.manifest, writer.manifest.model_copy(deep=True)
            if manifest.command == "play":
                raise BadInputError(f"people played the games in {path}, so it cannot be resumed")
            resume.check_engine(manifest)
            resume.stored_config(manifest)  # the seals would blame the parts for a wrong seed
            sound = writer.sound_spans()
            gained = resume.adopt(manifest, path, sound)
            check(config := resume.revise(manifest, path, source, overrides, command))
            variants = restored_variants(path, manifest, warn, config.folder)
            kept = list(without_overlaps(sound))
            tournament = cls(workers, writer, config, variants, kept)
            if tournament.missing():
                workers.check(_bots_of(variants), house_rules_of(variants))
                manifest.status = "running"
            if manifest != before:
                writer.save_manifest()
            if gained:
                warn(f"run.json was older than the parts; it now counts {gained:,} more games.")
            if damaged := len(spans_in(path / "scores")) - len(sound):
                warn(f"Damaged parts, which will be played again: {damaged}.")
            writer.mend(kept)
            on_failure.pop_all()
        return tournament

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # A full disk may refuse this too, which must not hide the first cause.
        with self._writer, suppress(*([WriteError] if kind else [])):
            self._writer.flush()
            # An experiment that is stopped between two rounds lacks none of the deals asked for.
            stopped = kind is not None and self.manifest.command not in PLANNED
            self._set_status("interrupted" if stopped or self.missing() else "complete")

    @property
    def games_held(self) -> int:
        return self.manifest.games_in(self._held)

    def missing(self) -> list[Span]:
        return self.manifest.missing(self._held)

    def learn_from(self, other: Self) -> None:
        """Take over what a run with the same seed has learnt."""
        self._learning.by_lesson = other._learning.by_lesson | self._learning.by_lesson

    def prepare(self) -> None:
        """Compile the bots, and have them learn the variants that have games to play."""
        timed = self.manifest.config["move_seconds"] is not None
        self._workers.prepare(_bots_of(self.variants), timed=timed)
        self._learning.learn(self._workers, (span.variant for span in self.missing()))

    def play(
        self,
        on_part: Callable[[Part], bool | None] | None = None,
        on_progress: Callable[[int, int], None] | None = None,
    ) -> None:
        """Play whatever is missing, lowest deals first.

        `on_part` is called after each commit, in whatever order the batches finish, and stops the
        play by returning True. `on_progress` is given the games held and the games wanted.
        """
        per_deal = [entry.games_per_deal for entry in self.manifest.variants]
        backlog = Backlog(self.missing(), per_deal)
        if not backlog:
            return
        probation = Probation(self.path, self.manifest)
        probation.judge()
        self.prepare()
        held, wanted, saved = self.games_held, self.manifest.games, time.monotonic()
        on_progress = on_progress or (lambda held, wanted: None)
        on_progress(held, wanted)
        with closing(outcomes(self._workers, backlog, self._batch)) as finished:
            for outcome in finished:
                part = self._commit(outcome)
                held += backlog.games_in(part.span)
                on_progress(held, wanted)
                probation.judge(part.span)
                if on_part and on_part(part):
                    break
                if time.monotonic() - saved > _SAVE_SECONDS:
                    self._writer.flush()
                    self._writer.save_manifest()
                    saved = time.monotonic()

    def extend(self, stops: Mapping[int, int]) -> None:
        """Have these variants' deals go on at least up to these stops, for the next `play`."""
        before = self.manifest.games
        for variant, stop in stops.items():
            entry = self.manifest.variants[variant]
            end_deals_at(entry, max(stop, entry.deals.stop))
        if self.manifest.games > before:
            self._set_status("running", save=True)

    def split_at(self, stops: Mapping[int, int]) -> None:
        """See that no part of these variants holds deals from both sides of its stop."""
        held = []
        for span in self._held:
            stop = stops.get(span.variant, 0)
            held += self._writer.split(span, stop) if stop in span.deals[1:] else [span]
        self._held = held

    def keep(self, stops: Mapping[int, int]) -> None:
        """Have these variants' deals end before these stops, and drop the games beyond."""
        self.split_at(stops)
        for span in [s for s in self._held if s.deals.start >= stops.get(s.variant, s.deals.stop)]:
            self._held.remove(span)
            self._writer.remove(span)
        for variant, stop in stops.items():
            entry = self.manifest.variants[variant]
            end_deals_at(entry, min(stop, entry.deals.stop))
        for bot, first in list(self.manifest.first_forfeits.items()):
            entry = self.manifest.variants[first.game_id // IDS_PER_VARIANT]
            if first.game_id not in entry.game_ids(entry.deals):
                del self.manifest.first_forfeits[bot]
        self._writer.save_manifest()

    def _batch(self, span: Span) -> PlannedBatch:
        return PlannedBatch.of(self.manifest, span, self._learning.taught(span.variant))

    def _commit(self, outcome: Outcome) -> Part:
        manifest = self.manifest
        earlier = {
            bot: forfeit
            for bot, forfeit in outcome.first_forfeits.items()
            if forfeit.game_id <= manifest.first_forfeits.get(bot, forfeit).game_id
        }
        # Saved before the part is, so that no kill leaves run.json denying what the rows show.
        remarks = [remark for remark in outcome.remarks if remark not in manifest.remarks]
        if earlier or remarks or outcome.time_limit_struck > manifest.time_limit_struck:
            manifest.remarks += remarks
            manifest.first_forfeits |= earlier
            manifest.time_limit_struck |= outcome.time_limit_struck
            self._writer.save_manifest()
        part = self._writer.commit(outcome.span, outcome.files)
        self._held.append(part.span)
        for bot in manifest.variants[part.variant].bots:
            bot.add_timing(*outcome.timings.get(bot.name, (0.0, 0)))
        return part

    def _set_status(self, status: Status, *, save: bool = False) -> None:
        if save or self.manifest.status != status:
            self.manifest.status = status
            self._writer.save_manifest()


def copies_of(variants: Sequence[Variant]) -> Callable[[Path], None]:
    """What puts their bots' and house rules' files into a run."""

    def save_copies(run: Path) -> None:
        save_bots(_bots_of(variants), run / BOTS)
        save_rules(house_rules_of(variants), run)

    return save_copies


def _bots_of(variants: Iterable[Variant]) -> list[Bot]:
    return distinct(variant.bots for variant in variants)
