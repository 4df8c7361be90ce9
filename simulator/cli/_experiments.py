"""What `compare` and `tune` show on standard error while they play."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text

from simulator.cli._progress import progress_bar
from simulator.cli._session import notify
from simulator.cli._tournament import tell_forfeits
from simulator.experiments.compare import Comparison
from simulator.tournament.forfeits import BrokenBotError
from simulator.tournament.tournament import Tournament

_TRACK = 31
_LINE_SECONDS = 5.0


@contextmanager
def watched(path: Path) -> Iterator[None]:
    """Afterwards, tell of the forfeits in the run at `path`, or of what an interruption leaves."""
    try:
        yield
    except KeyboardInterrupt:
        notify(f"Interrupted. The games so far are in {path}; the same --seed plays them again.")
        raise
    except BrokenBotError:
        tell_forfeits(path)
        raise
    tell_forfeits(path)


def play_with_progress(tournament: Tournament) -> None:
    with progress_bar() as on_progress:
        tournament.play(on_progress=on_progress)


@contextmanager
def ratio_display(comparison: Comparison) -> Iterator[Callable[[], None]]:
    """Gives a function that shows the ratio between its bounds: live, or in a line now and then."""
    live = Live(console=Console(stderr=True), transient=True, redirect_stdout=False)
    shown = time.monotonic()

    def show() -> None:
        nonlocal shown
        if sys.stderr.isatty():
            live.update(Text(_gauge(comparison)))
            if not live.is_started:
                stack.enter_context(live)
        elif comparison.decided or time.monotonic() - shown >= _LINE_SECONDS:
            shown = time.monotonic()
            notify(_gauge(comparison))

    with ExitStack() as stack:
        yield show


def _gauge(comparison: Comparison) -> str:
    low, high = comparison.test.bounds
    place = round(min(max((comparison.llr - low) / (high - low), 0), 1) * (_TRACK - 1))
    track = "-" * place + "o" + "-" * (_TRACK - 1 - place)
    return (
        f"{low:+.2f} |{track}| {high:+.2f}  LLR {comparison.llr:+.2f}, {comparison.games:,} games"
    )
