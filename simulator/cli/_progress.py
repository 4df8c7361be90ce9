"""Progress on standard error: a bar in a terminal, and elsewhere a line now and then."""

import itertools
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from simulator.tournament.estimate import as_duration

_LINE_SECONDS = 10.0
#: The rate is that of the last so many seconds, since nodes come and go.
_RATE_SECONDS = 30.0


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Gives the `on_progress` of `Tournament.play`. Nothing shows until that is first called."""
    marks: deque[tuple[float, int]] = deque()
    calls = itertools.count()

    def on_progress(held: int, wanted: int) -> None:
        now = time.monotonic()
        if next(calls) == 1:
            marks.clear()  # the wait for the first games was mostly for the workers to start
        marks.append((now, held))
        while len(marks) > 2 and now - marks[1][0] > _RATE_SECONDS:
            marks.popleft()
        text = f"{held:,} of {wanted:,} games"
        if held > marks[0][1] and now - marks[0][0] > 0.5:
            rate = (held - marks[0][1]) / (now - marks[0][0])
            text += f", {as_rate(rate)}, {as_duration((wanted - held) / rate)} left"
        show(held, wanted, text)

    with ExitStack() as stack:
        show = _bar(stack) if sys.stderr.isatty() else _lines()
        yield on_progress


def as_rate(games_per_second: float) -> str:
    return f"{games_per_second:,.{0 if games_per_second >= 10 else 2}f} games/s"


def _lines() -> Callable[[int, int, str], None]:
    shown = time.monotonic()

    def show(held: int, wanted: int, text: str) -> None:
        nonlocal shown
        if time.monotonic() - shown >= _LINE_SECONDS and held < wanted:
            shown = time.monotonic()
            print(text, file=sys.stderr, flush=True)

    return show


def _bar(stack: ExitStack) -> Callable[[int, int, str], None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn

    bar = Progress(
        SpinnerColumn(),
        BarColumn(bar_width=20),
        TaskProgressColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    task = bar.add_task("")

    def show(held: int, wanted: int, text: str) -> None:
        bar.update(task, completed=held, total=wanted, description=text)
        if not bar.live.is_started:
            stack.enter_context(bar)

    return show
