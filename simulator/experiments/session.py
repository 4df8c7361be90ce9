"""What all calls that play games share: workers, messages, and beginning or resuming a run."""

import atexit
import itertools
import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Literal, Self

from simulator.analysis.targets import read_targets
from simulator.config.loading import ConfigSource, Overrides, load_config
from simulator.config.model import Config, Schedule
from simulator.errors import BadInputError, HouseRuleError, SchokolyError
from simulator.forks import begin_call
from simulator.locations import Location
from simulator.paths import Given, location, shortened
from simulator.progress import Progress
from simulator.records.manifest import Manifest
from simulator.records.writer import check_unused
from simulator.report.decks import DeckSummary, deck_remarks, summarise_decks
from simulator.scratch import ScratchFolder
from simulator.stores import StorePath
from simulator.tournament.forfeits import BrokenBotError, forfeit_summary
from simulator.tournament.tournament import Tournament
from simulator.tournament.variants import Variant, pack_objects, resolve_variants
from simulator.workers.pool import Workers

#: A folder, None for a new one under results/, or False for one that is deleted when Python exits.
Out = Given | Literal[False] | None

RESULTS = Path("results")
_BASE_ONLY = ("run", "compare")
#: Ray unpacks a job's working folder under this one, and deletes it when it needs the room.
_RAY_WORKING_FOLDERS = "/runtime_resources/working_dir_files/"
_temporary_lock = threading.Lock()


class Session:
    """One call of `run`, `sweep` or the like, with the arguments that they all share.

    Leaving the `with` block stops the workers, unless they are the caller's own.
    """

    def __init__(
        self,
        command: str,
        *,
        out: Out = None,
        workers: int | Workers | None,
        address: str | None = None,
        resume: bool = False,
        progress: bool | Progress,
    ) -> None:
        begin_call()
        self.command = command
        self.progress = progress if isinstance(progress, Progress) else Progress(progress)

        if isinstance(workers, Workers) and address is not None:
            raise BadInputError("these workers already exist; give the address to Workers instead")
        self._owns_workers = not isinstance(workers, Workers)
        self.workers = workers if isinstance(workers, Workers) else Workers(workers, address)
        self.workers.progress = self.progress

        if not (out is None or out is False or isinstance(out, str | os.PathLike | StorePath)):
            raise BadInputError(f"--out must be a folder's path, not {out!r}")
        self._out = None if out is None or out is False else lasting_folder(out)
        self._results = lasting_folder(RESULTS) if out is None else None
        if resume and self._out is None:
            raise BadInputError("--resume needs --out, the folder of the run to finish")
        #: The folder of the run to resume, or None for a new run.
        self.resume_path = self._out if resume else None
        if self._out and not resume:
            check_unused(self._out)  # fail now, not after the bots have loaded

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # An interrupt stops even the caller's workers, which a hung bot would block for ever.
        if self._owns_workers or kind is KeyboardInterrupt:
            self.workers.__exit__(kind)
        self.workers.release_files()

    def options(self, defaults: Mapping[str, float], **given: float | None) -> dict[str, float]:
        """Return each numeric option as given, else as the resumed run has it, else its default.

        An option cannot be changed on resuming.
        """
        stored = Manifest.read(self.resume_path).options if self.resume_path else {}
        options = {name: stored.get(name, default) for name, default in defaults.items()}
        for name, value in given.items():
            if value is None:
                continue
            try:
                options[name] = float(value)
            except (TypeError, ValueError):
                raise BadInputError(f"--{name} must be a number, not {value!r}") from None
            if name in stored and options[name] != stored[name]:
                raise BadInputError(
                    f"cannot resume with another --{name}: it is {stored[name]:g} in the run and "
                    f"{options[name]:g} here"
                )
        return options

    def config(self, source: ConfigSource, overrides: Overrides) -> Config:
        """Load and check the config of a new run, without making its variants."""
        schedule: Schedule = "round-robin" if self.command in _BASE_ONLY else "self-play"
        config = pack_objects(load_config(source, overrides, default_schedule=schedule))
        read_targets(config)  # refuse a bad metric or target before any game
        return config

    def load(self, source: ConfigSource, overrides: Overrides) -> tuple[Config, list[Variant]]:
        """Load and check the config of a new run, and the variants that this command plays."""
        config, base_only = self.config(source, overrides), self.command in _BASE_ONLY
        variants = resolve_variants(config, base_only=base_only, notify=self.progress.warn)
        for remark in deck_remarks(decks_of(variants)):
            self.progress.warn(remark)
        if self.command == "run" and (config.sweep or config.variants):
            self.progress.say("`run` plays the base variant only; `sweep` plays the others too.")
        if self.command == "sweep" and len(variants) == 1:
            self.progress.say(
                "No [sweep] or [variants] changes anything, so only the base is played."
            )
        return config, variants

    def begin(
        self,
        config: Config,
        variants: Sequence[Variant],
        deals: Sequence[range] | None = None,
        options: Mapping[str, float] | None = None,
    ) -> Tournament:
        """Begin a run in `out`, or else in a new folder. See `Tournament.begin`."""
        with self.new_folder() as path:
            return Tournament.begin(
                self.workers,
                path,
                config,
                variants,
                command=self.command,
                deals=deals,
                options=options,
            )

    def resume(self, path: Location, source: ConfigSource, overrides: Overrides) -> Tournament:
        return Tournament.resume(
            self.workers, path, source, overrides, command=self.command, check=read_targets
        )

    @contextmanager
    def new_folder(self) -> Iterator[Location]:
        """Yield the folder for a new run. A default folder is removed again if it stays empty."""
        if self._out is not None:
            yield self._out
            return
        with _temporary_lock:
            parent = Path(str(self._results or _temporary_folder()))
        folder = _make_unique_folder(parent, f"{self.command}-{time.strftime('%Y%m%d-%H%M%S')}")
        try:
            yield folder
        finally:
            with suppress(OSError):
                folder.rmdir()

    @contextmanager
    def running(self, tournament: Tournament, parent: Location | None = None) -> Iterator[None]:
        """Close the tournament after the block, and report its forfeits or how to resume it.

        If the tournament is part of a league or a tune, `parent` is the folder to resume.
        """
        command = self.command if parent else tournament.manifest.command
        how_to_resume = self.progress.how_to_resume(command, shortened(parent or tournament.path))
        try:
            with tournament:
                yield
        except KeyboardInterrupt:
            held, wanted = tournament.games_held, tournament.manifest.games
            self.progress.warn(f"Interrupted, with {held:,} of {wanted:,} games kept.")
            self.progress.warn(f"To go on: {how_to_resume}")
            raise
        except BrokenBotError:
            self._report_forfeits(tournament)
            raise
        except (HouseRuleError, BadInputError):  # resuming would only fail again
            if held := tournament.games_held:
                path = shortened(tournament.path)
                self.progress.warn(f"Finished games are kept in {path}: {held:,}.")
            raise
        except SchokolyError as error:
            raise SchokolyError(
                f"{str(error).rstrip('.')}. Finished games are kept; to go on: {how_to_resume}"
            ) from None
        self._report_forfeits(tournament)

    def play(self, tournament: Tournament) -> None:
        """Play the tournament's missing games under a progress bar."""
        if not tournament.missing():
            return
        tournament.prepare()  # before the bar, because learning shows its own progress
        wanted = tournament.manifest.games
        with self.progress.games() as show:
            show(tournament.games_held, wanted)
            tournament.play(lambda part: show(tournament.games_held, wanted))

    def _report_forfeits(self, tournament: Tournament) -> None:
        for line in forfeit_summary(tournament.path):
            self.progress.warn(line)


def lasting_folder(given: Given) -> Location:
    """Return the folder for records as an absolute path, since any thread may call `os.chdir`.

    Raises BadInputError for a folder that Ray will delete.
    """
    path = location(given).absolute()
    if _RAY_WORKING_FOLDERS in os.path.realpath(str(path)):
        raise BadInputError(
            f"{given} is in the working folder of a Ray job, which Ray deletes; "
            "give the records an absolute path elsewhere, as in --out /records/big, or an s3:// URL"
        )
    return path


def decks_of(variants: Sequence[Variant]) -> list[DeckSummary]:
    return summarise_decks((each.name, each.rules.deck, each.deck_remarks) for each in variants)


@cache
def _temporary_folder() -> Path:
    """Return a folder that lasts until Python exits, since a lazy frame may outlive its `Run`."""
    folder = ScratchFolder("schokoly-out-")
    atexit.register(folder.remove)
    return folder.path


def _make_unique_folder(parent: Path, name: str) -> Path:
    """Make `name`, or else `name-2` and so on, so that runs begun in one second stay apart."""
    for count in itertools.count(1):
        folder = parent / (name if count == 1 else f"{name}-{count}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise BadInputError(f"cannot make {folder}: {error.strerror}; give --out") from None
        break
    return folder
