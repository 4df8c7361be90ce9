"""Messages and a progress bar, for a terminal, a notebook or a log file."""

import itertools
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from html import escape
from typing import TextIO

from simulator import words

#: Redraws the progress line, given its text and the share of the work that is done, if known.
Show = Callable[[str, float | None], None]

_LOG_SECONDS = 10.0
_NOTEBOOK_SECONDS = 0.25
#: The rate is measured over this window and not the whole run, since nodes come and go.
_RATE_SECONDS = 30.0


class Progress:
    """Reports to the user while games are played. With `shown` false, it only prints warnings."""

    def __init__(self, shown: bool = True) -> None:
        self._shown = shown

    def say(self, text: str) -> None:
        if self._shown:
            # A notebook paints standard error red.
            _print(text, sys.stdout if _in_notebook() else sys.stderr)

    def warn(self, text: str) -> None:
        _print(text, sys.stderr)

    def how_to_resume(self, command: str, path: object) -> str:
        """Return the call that resumes a run. The command line overrides this with its own."""
        if command == "league":
            return f"simulator.league({str(path)!r})"
        return f"simulator.{command}(out={str(path)!r}, resume=True)"

    @contextmanager
    def line(self) -> Iterator[Show]:
        """Yield a function that shows progress: in place, or in a log as a line now and then."""
        with ExitStack() as stack:
            if self._shown and _in_notebook():
                yield _notebook_bar(stack)
            elif self._shown and sys.stderr.isatty():
                yield _terminal_bar(stack)
            else:
                yield _throttled(_LOG_SECONDS, lambda text, share: self.say(text))

    @contextmanager
    def games(self) -> Iterator[Callable[[int, int], None]]:
        """Yield a function that takes the games done and wanted, and shows the time left."""
        samples: deque[tuple[float, int]] = deque()  # the time, and the games done by then
        calls = itertools.count()

        def update(done: int, wanted: int) -> None:
            now = time.monotonic()
            if next(calls) == 1:
                samples.clear()  # the wait for the first games was mostly for the workers to start
            samples.append((now, done))
            while len(samples) > 2 and now - samples[1][0] > _RATE_SECONDS:
                samples.popleft()
            text = f"{done:,} of {wanted:,} games"
            then, done_then = samples[0]
            if done > done_then and now - then > 0.5:
                rate = (done - done_then) / (now - then)
                left = words.as_duration((wanted - done) / rate)
                text += f", {words.as_rate(rate)}, {left} left"
            if done < wanted:
                show(text, done / wanted)

        with self.line() as show:
            yield update


def _print(text: str, stream: TextIO) -> None:
    with suppress(OSError):  # a closed terminal must not keep a run from saving its games
        print(words.printable(text), file=stream, flush=True)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


def _throttled(seconds: float, show: Show) -> Show:
    last = time.monotonic()

    def show_if_due(text: str, share: float | None) -> None:
        nonlocal last
        if time.monotonic() - last >= seconds:
            last = time.monotonic()
            show(text, share)

    return show_if_due


def _notebook_bar(stack: ExitStack) -> Show:
    """Draw in plain HTML, which unlike a widget needs nothing installed in the browser."""
    output = sys.modules["IPython.display"].DisplayHandle()
    is_displayed = False

    def show(text: str, share: float | None) -> None:
        nonlocal is_displayed
        bar = "" if share is None else f'<progress value="{share:.3f}"></progress> '
        content = {"text/html": f"{bar}<code>{escape(text)}</code>", "text/plain": text}
        if is_displayed:
            output.update(content, raw=True)
        else:
            output.display(content, raw=True)
            stack.callback(output.update, {"text/plain": ""}, raw=True)
            is_displayed = True

    return _throttled(_NOTEBOOK_SECONDS, show)


def _terminal_bar(stack: ExitStack) -> Show:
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
