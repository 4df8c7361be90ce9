"""What every call that plays has around its games: workers, a folder, and someone watching."""

import itertools
import os
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Literal, Self

from simulator.errors import BadInputError, HouseRuleError, SchokolyError
from simulator.progress import Progress
from simulator.records.manifest import Manifest
from simulator.records.writer import check_unused
from simulator.tournament.forfeits import BrokenBotError, forfeit_summary
from simulator.tournament.tournament import Tournament
from simulator.workers.pool import Workers

#: A folder; None for a new one under results/; False for one that goes when Python exits.
Out = str | os.PathLike[str] | Literal[False] | None

RESULTS = Path("results")


class Venue:
    """The arguments that `run`, `sweep`, `compare` and `tune` share, checked."""

    def __init__(
        self,
        command: str,
        out: Out,
        workers: int | Workers | None,
        address: str | None,
        resume: bool,
        progress: bool | Progress,
    ) -> None:
        self.command = command
        self.progress = progress if isinstance(progress, Progress) else Progress(progress)
        if isinstance(workers, Workers) and address is not None:
            raise BadInputError("these workers are settled; give the address to Workers instead")
        self._borrowed = isinstance(workers, Workers)
        self.workers = workers if isinstance(workers, Workers) else Workers(workers, address)
        self.workers.progress = self.progress
        if not (out is None or out is False or isinstance(out, str | os.PathLike)):
            raise BadInputError(f"--out must be a folder's path, not {out!r}")
        self._out = None if out is None or out is False else Path(out).expanduser()
        self._kept = out is not False
        if resume and self._out is None:
            raise BadInputError("--resume needs --out, the folder of the run to finish")
        #: The folder of the run to go on with, if any.
        self.resumed = self._out if resume else None
        if self._out and not resume:
            check_unused(self._out)  # before the wait for the bots to load

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        # After an interrupt even borrowed workers stop: a bot that hangs would hold them for ever.
        if not self._borrowed or kind is KeyboardInterrupt:
            self.workers.__exit__(kind)

    def options(self, defaults: Mapping[str, float], **given: float | None) -> dict[str, float]:
        """An experiment's options: those given, else those of the run, else the defaults."""
        stored = Manifest.read(self.resumed).options if self.resumed else {}
        options = {name: stored.get(name, default) for name, default in defaults.items()}
        for name, value in given.items():
            try:
                options[name] = options[name] if value is None else float(value)
            except (TypeError, ValueError):
                raise BadInputError(f"--{name} must be a number, not {value!r}") from None
            if name in stored and options[name] != stored[name]:
                raise BadInputError(
                    f"cannot resume with another --{name}: it is {stored[name]:g} in the run and "
                    f"{options[name]:g} here"
                )
        return options

    @contextmanager
    def new_folder(self) -> Iterator[Path]:
        """The folder for a new run. One that is made here is removed again if it stays empty."""
        if self._out is not None:
            yield self._out
            return
        parent = RESULTS if self._kept else Path(_scratch().name)
        folder = _claim(parent, f"{self.command}-{time.strftime('%Y%m%d-%H%M%S')}")
        try:
            yield folder
        finally:
            with suppress(OSError):
                folder.rmdir()

    @contextmanager
    def hosting(self, tournament: Tournament, within: Path | None = None) -> Iterator[None]:
        """Close the tournament afterwards, and tell of its forfeits or of how to go on.

        `within` is the run or the league to go on with, if this one is only a stage of it.
        """
        command = self.command if within else tournament.manifest.command
        again = self.progress.how_to_resume(command, within or tournament.path)
        try:
            with tournament:
                yield
        except KeyboardInterrupt:
            held, wanted = tournament.games_held, tournament.manifest.games
            self.progress.warn(f"Interrupted, with {held:,} of {wanted:,} games kept.")
            self.progress.warn(f"To go on: {again}")
            raise
        except BrokenBotError:
            self._tell_forfeits(tournament)
            raise
        except HouseRuleError:
            if held := tournament.games_held:
                self.progress.warn(f"Finished games are kept in {tournament.path}: {held:,}.")
            raise
        except SchokolyError as error:
            raise SchokolyError(f"{error}. Finished games are kept; to go on: {again}") from None
        self._tell_forfeits(tournament)

    def play(self, tournament: Tournament) -> None:
        if tournament.missing():
            tournament.prepare()  # it has a line of progress of its own
        with self.progress.games() as on_progress:
            tournament.play(on_progress=on_progress)

    def _tell_forfeits(self, tournament: Tournament) -> None:
        for line in forfeit_summary(tournament.path):
            self.progress.warn(line)


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """It lasts as long as Python, since a lazy frame may outlive the `Run` that it came from."""
    return tempfile.TemporaryDirectory(prefix="schokoly-runs-", ignore_cleanup_errors=True)


def _claim(parent: Path, name: str) -> Path:
    """Making the folder is what settles it between runs that start in the same second."""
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
