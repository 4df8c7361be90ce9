"""A run that is being played. `run`, `sweep`, `compare` and `tune` are all built on it."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Self

from simulator.bots.bot import Bot, distinct_by_files
from simulator.bots.copies import save_bots, save_rules
from simulator.bots.outside import OutsideFileError
from simulator.bots.program_files import FLUSH_HINT
from simulator.config.loading import ConfigSource, Overrides
from simulator.config.model import Config
from simulator.locations import Location
from simulator.records.locks import WriteError
from simulator.records.logs import MAX_LOG_BYTES
from simulator.records.manifest import FIXED_SIZE_COMMANDS, IDS_PER_VARIANT, Manifest, Status
from simulator.records.parts import BOTS, Part, Span, spans_in, without_overlaps
from simulator.records.writer import RunWriter
from simulator.tournament import resume
from simulator.tournament.backlog import Backlog
from simulator.tournament.batch import Batch, Job, Outcome
from simulator.tournament.fits import RunFits
from simulator.tournament.forfeits import BrokenBotCheck, BrokenBotError
from simulator.tournament.plan import end_deals_at, house_rules_of, plan, seeded
from simulator.tournament.variants import Variant
from simulator.workers.jobs import Task, run_tasks
from simulator.workers.pool import Workers

#: How often the bots' times for a move are saved, and the parts so far are flushed to the disk.
_SAVE_SECONDS = 15.0
#: After how long with no result the user is told who is waited for. The first job is one deal,
#: and the later ones are meant to last up to 40 s.
FIRST_WAIT_SECONDS, LATER_WAIT_SECONDS = 8.0, 60.0
_LOGS_FULL = (
    f"The bots' logs are cut short, since a run keeps only {MAX_LOG_BYTES >> 20} MB of them."
)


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
        self._held = list(held)  # the deals that are on disk
        self.games_held = self.manifest.games_in(self._held)
        self._fits = RunFits(writer, self.variants)

    @classmethod
    def begin(
        cls,
        workers: Workers,
        path: Location,
        config: Config,
        variants: Sequence[Variant],
        *,
        command: str,
        deals: Sequence[range] | None = None,
        options: Mapping[str, float] | None = None,
        skip_fits: int = 0,
    ) -> Self:
        """Make the folder of a new run. Bad input is refused before anything is written.

        Variants are numbered in the order given. Each gets the deals that `config.games` asks
        for, or its range in `deals`, which may be empty. `skip_fits` is added to `first_fit`.
        """
        config = seeded(config)
        manifest = plan(config, variants, command, deals)
        manifest.options.update(options or {})
        for entry in manifest.variants:
            entry.first_fit += skip_fits
        workers.check(_bots_of(variants), house_rules_of(variants))
        return cls(workers, create_run(path, manifest, variants), config, variants)

    @classmethod
    def resume(
        cls,
        workers: Workers,
        path: Location,
        source: ConfigSource,
        overrides: Overrides,
        *,
        command: str,
        check: Callable[[Config], object] = lambda config: None,
    ) -> Self:
        """Take over a run, and drop its damaged parts. A run that is refused is left as it was.

        `check` may refuse the config with which the run would go on. CannotResumeError means that
        this release would play or record the run's games differently.
        """
        if obstacle := Manifest.read(path).resume_obstacle():  # before even a lock file is written
            raise resume.CannotResumeError(f"cannot resume: {obstacle}")
        warn = workers.progress.warn
        with ExitStack() as on_failure:
            writer = on_failure.enter_context(RunWriter.reopen(path))
            manifest, before = writer.manifest, writer.manifest.model_copy(deep=True)
            intact = writer.intact_spans()
            gained = resume.extend_to_parts(manifest, path, intact)
            config = resume.apply_config(manifest, path, source, overrides, command)
            check(config)
            variants = resume.restore_variants(path, manifest, warn, config.origin.folder)
            kept = list(without_overlaps(intact))
            tournament = cls(workers, writer, config, variants, kept)
            if tournament.missing():
                workers.check(_bots_of(variants), house_rules_of(variants))
                manifest.status = "running"
            if manifest != before:
                writer.save_manifest()
            if gained:
                warn(f"run.json was older than the parts; it now counts {gained:,} more games.")
            if damaged := len(spans_in(path / "scores")) - len(intact):
                warn(f"Damaged parts, which will be played again: {damaged}.")
            writer.repair(kept)
            on_failure.pop_all()
        return tournament

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # An experiment that is stopped between two rounds misses no deal, and is still unfinished.
        stopped = kind is not None and self.manifest.command not in FIXED_SIZE_COMMANDS
        status: Status = "interrupted" if stopped or self.missing() else "complete"
        with self._writer:
            try:
                self._writer.flush()
                if self.manifest.status != status:
                    self.manifest.status = status
                    self._writer.save_manifest()
            except WriteError:
                if kind is None:  # a full disk must not hide the first error
                    raise

    def missing(self) -> list[Span]:
        return self.manifest.missing(self._held)

    def prepare(self) -> None:
        """Compile the bots, and have them learn the variants that have games to play."""
        timed = self.manifest.config["move_seconds"] is not None
        self._workers.prepare(_bots_of(self.variants), timed=timed)
        self._fits.prepare(self._workers, self.missing())

    def play(self, on_part: Callable[[Part], bool | None] = lambda part: False) -> None:
        """Play whatever is missing, lowest deals first.

        `on_part` is called after each commit, in whatever order the batches finish, and stops the
        play by returning True.
        """
        notice = _WaitNotice(_bots_of(self.variants), self._workers.progress.say)
        backlog = _GameTasks(self.manifest, self.missing(), self.variants, self._fits, notice.start)
        if not backlog:
            return
        broken_bots = BrokenBotCheck(self.path, self.manifest)
        broken_bots.check()
        self.prepare()
        saved = time.monotonic()
        with closing(notice), closing(run_tasks(self._workers, backlog)) as outcomes:
            for outcome in outcomes:
                notice.restart()
                part = self._commit(outcome)
                broken_bots.check(part.span)
                if on_part(part):
                    break
                if time.monotonic() - saved > _SAVE_SECONDS:
                    self._writer.flush()
                    self._writer.save_manifest()
                    saved = time.monotonic()
        self._writer.flush()

    def add(self, variants: Sequence[Variant], deals: Sequence[range]) -> None:
        """Add variants for the next `play`, each with its deals. Their numbers must follow on."""
        manifest = self.manifest
        added = plan(self.config, variants, manifest.command, deals)
        _save_copies(variants, self.path)
        for entry, variant in zip(added.variants, variants, strict=True):
            entry.variant, entry.first_fit = variant.number, manifest.variants[0].first_fit
        self.variants += variants
        manifest.variants += added.variants
        manifest.house_rules |= added.house_rules
        manifest.status = "running"
        self._writer.save_manifest()
        self._writer.repair(self._held)  # for variants.parquet

    def extend(self, stops: Mapping[int, int]) -> None:
        """Add deals for the next `play`. `stops` gives, by variant, the deal to reach at least."""
        before = self.manifest.games
        for variant, stop in stops.items():
            entry = self.manifest.variants[variant]
            end_deals_at(entry, max(stop, entry.deals.stop))
        if self.manifest.games > before:
            self.manifest.status = "running"
            self._writer.save_manifest()

    def split_at(self, stops: Mapping[int, int]) -> None:
        """Split each part that has deals on both sides of its variant's stop."""
        held = []
        for span in self._held:
            stop = stops.get(span.variant, 0)
            held += self._writer.split(span, stop) if stop in span.deals[1:] else [span]
        self._held = held

    def keep(self, stops: Mapping[int, int]) -> None:
        """End each of these variants' deals before its stop, and delete the games beyond it."""
        self.split_at(stops)
        for span in [s for s in self._held if s.deals.start >= stops.get(s.variant, s.deals.stop)]:
            self._held.remove(span)
            self.games_held -= self.manifest.games_in([span])
            self._writer.remove(span)
        for variant, stop in stops.items():
            entry = self.manifest.variants[variant]
            end_deals_at(entry, min(stop, entry.deals.stop))
        for bot, first in list(self.manifest.first_forfeits.items()):
            entry = self.manifest.variants[first.game_id // IDS_PER_VARIANT]
            if first.game_id not in entry.game_ids(entry.deals):
                del self.manifest.first_forfeits[bot]
        self._writer.save_manifest()

    def _commit(self, outcome: Outcome) -> Part:
        manifest = self.manifest
        earlier_forfeits = {
            bot: forfeit
            for bot, forfeit in outcome.first_forfeits.items()
            if forfeit.game_id <= manifest.first_forfeits.get(bot, forfeit).game_id
        }
        if outcome.logs and not self._writer.add_logs(outcome.logs):
            outcome.remarks.append(_LOGS_FULL)
        remarks = [remark for remark in outcome.remarks if remark not in manifest.remarks]
        first_timeout = outcome.time_limit_struck and not manifest.time_limit_struck
        # Saved before the part, so that after a kill run.json never denies what the rows show.
        if earlier_forfeits or remarks or first_timeout:
            manifest.remarks += remarks
            manifest.first_forfeits |= earlier_forfeits
            manifest.time_limit_struck |= outcome.time_limit_struck
            self._writer.save_manifest()
        # `compare` reads each part at once, and so does the check for a broken bot.
        is_read = manifest.command == "compare" or bool(manifest.first_forfeits)
        part = self._writer.commit(outcome.span, outcome.files, wait=is_read)
        self._held.append(part.span)
        self.games_held += manifest.games_in([part.span])
        for bot in manifest.variants[part.variant].bots:
            bot.add_timing(*outcome.timings.get(bot.name, (0.0, 0)))
        return part


class _WaitNotice:
    """Says once which of the users' bots are playing, if no result comes for a long time."""

    def __init__(self, bots: Iterable[Bot], say: Callable[[str], None]) -> None:
        suspects = [bot for bot in bots if not bot.source.built_in]
        self._programs = [bot for bot in suspects if bot.description.is_program]
        self._names = " or ".join(dict.fromkeys(bot.name for bot in self._programs or suspects))
        self._say = say
        self._timer: threading.Timer | None = None

    def start(self) -> None:
        """Call this when a job is handed out, since until then there may be no worker."""
        if self._timer is None:
            self._set(FIRST_WAIT_SECONDS if self._programs else LATER_WAIT_SECONDS)

    def restart(self) -> None:
        self._set(LATER_WAIT_SECONDS)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _set(self, seconds: float) -> None:
        self.close()
        if self._names:
            self._timer = threading.Timer(seconds, self._show, [seconds])
            self._timer.daemon = True
            self._timer.start()

    def _show(self, seconds: float) -> None:
        names, self._names = self._names, ""
        hint = FLUSH_HINT if self._programs else "If it may hang, give --move-seconds."
        self._say(f"Still waiting for {names}, after {seconds:g} s with no result. {hint}")


class _GameTasks(Backlog):
    """Turns a backlog of deals into tasks, and takes back the deals that a worker did not reach."""

    def __init__(
        self,
        manifest: Manifest,
        spans: Iterable[Span],
        variants: Sequence[Variant],
        fits: RunFits,
        on_task: Callable[[], None],
    ) -> None:
        super().__init__(spans, [entry.games_per_deal for entry in manifest.variants])
        self._manifest, self._variants, self._fits = manifest, variants, fits
        self._on_task = on_task

    def next_task(self, cores: int) -> Task[Outcome]:
        spans, max_seconds = self.take(cores)
        manifest, weights_for = self._manifest, self._fits.weights_for
        batches = [
            Batch.for_span(manifest, span, self._variants[span.variant], weights_for(span))
            for span in spans
        ]
        description = f"deal {spans[0].deals.start} of variant {spans[0].variant}"
        self._on_task()
        return Task(
            description,
            Job(batches, max_seconds).try_to_play,
            partial(self._on_result, spans),
        )

    def _on_result(
        self, spans: list[Span], outcomes: list[Outcome] | OutsideFileError
    ) -> list[Outcome]:
        if isinstance(outcomes, OutsideFileError):  # a league retires such a bot, and plays on
            raise BrokenBotError(outcomes.bot, outcomes.cause, f"{outcomes.advice},")
        for outcome, (variant, deals) in zip(outcomes, spans, strict=False):
            self.record_time(outcome.span, outcome.seconds)
            self.put(Span(variant, deals[len(outcome.span.deals) :]))
        for span in spans[len(outcomes) :]:
            self.put(span)
        return outcomes


def create_run(path: Location, manifest: Manifest, variants: Sequence[Variant]) -> RunWriter:
    """Begin a run's folder, with copies of these variants' bots and house rules."""
    return RunWriter.create(path, manifest, partial(_save_copies, variants))


def _save_copies(variants: Sequence[Variant], run: Location) -> None:
    save_bots(_bots_of(variants), run / BOTS)
    save_rules(house_rules_of(variants), run)


def _bots_of(variants: Iterable[Variant]) -> list[Bot]:
    return distinct_by_files(variant.bots for variant in variants)
