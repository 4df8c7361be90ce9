"""What the user is told while games are played, in the form that suits where they are."""

import itertools
import re
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from html import escape
from pathlib import Path
from typing import TextIO

#: Replaces the line of progress: its text, and the share of the work that is done, if known.
Show = Callable[[str, float | None], None]

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_LINE_SECONDS = 10.0
_NOTEBOOK_SECONDS = 0.25
#: The rate is that of the last so many seconds, since nodes come and go.
_RATE_SECONDS = 30.0


class Progress:
    """With `shown` false, only warnings are printed."""

    def __init__(self, shown: bool = True) -> None:
        self._shown = shown

    def say(self, text: str) -> None:
        if self._shown:
            # A notebook paints standard error red.
            _print(text, sys.stdout if _in_notebook() else sys.stderr)

    def warn(self, text: str) -> None:
        _print(text, sys.stderr)

    def how_to_resume(self, command: str, path: Path) -> str:
        if command == "league":
            return f"simulator.league({str(path)!r})"
        return f"simulator.{command}(out={str(path)!r}, resume=True)"

    @contextmanager
    def line(self) -> Iterator[Show]:
        """A line that is redrawn in a terminal or notebook, and elsewhere printed now and then."""
        with ExitStack() as stack:
            if self._shown and _in_notebook():
                yield _in_a_cell(stack)
            elif self._shown and sys.stderr.isatty():
                yield _in_a_terminal(stack)
            else:
                yield _every(_LINE_SECONDS, lambda text, share: self.say(text))

    @contextmanager
    def games(self) -> Iterator[Callable[[int, int], None]]:
        """Gives a function to call with the games done and the games wanted."""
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
            if held < wanted:
                show(text, held / wanted)

        with self.line() as show:
            yield on_progress


def printable(text: str) -> str:
    """`text` with its control characters spelt out, so that a terminal obeys none."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def as_rate(games_per_second: float) -> str:
    return f"{games_per_second:,.{0 if games_per_second >= 10 else 2}f} games/s"


def as_duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.{int(seconds < 10 * length)}f} {unit}"
    return f"{seconds:.{int(seconds < 10)}f} s"


def _print(text: str, stream: TextIO) -> None:
    with suppress(OSError):  # a terminal that has gone must not keep a run from closing
        print(printable(text), file=stream, flush=True)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


def _every(seconds: float, show: Show) -> Show:
    last = time.monotonic()

    def sometimes(text: str, share: float | None) -> None:
        nonlocal last
        if time.monotonic() - last >= seconds:
            last = time.monotonic()
            show(text, share)

    return sometimes


def _in_a_cell(stack: ExitStack) -> Show:
    """Plain HTML, which unlike a widget needs nothing installed in the browser."""
    output = sys.modules["IPython.display"].DisplayHandle()
    draw = output.display

    def show(text: str, share: float | None) -> None:
        nonlocal draw
        bar = "" if share is None else f'<progress value="{share:.3f}"></progress> '
        draw({"text/html": f"{bar}<code>{escape(text)}</code>", "text/plain": text}, raw=True)
        if draw != output.update:
            draw = output.update
            stack.callback(draw, {"text/plain": ""}, raw=True)

    return _every(_NOTEBOOK_SECONDS, show)


def _in_a_terminal(stack: ExitStack) -> Show:
    from rich.console import Console, RenderableType
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.spinner import Spinner
    from rich.table import Table
    from rich.text import Text

    live = Live(console=Console(stderr=True), transient=True, redirect_stdout=False)
    spinner = Spinner("dots")

    def show(text: str, share: float | None) -> None:
        row = Table.grid(padding=(0, 1))
        bar: list[RenderableType]
        bar = [] if share is None else [ProgressBar(1, share, width=20), Text(f"{share:4.0%}")]
        row.add_row(spinner, *bar, Text(text))
        live.update(row)
        if not live.is_started:
            stack.enter_context(live)

    return show
