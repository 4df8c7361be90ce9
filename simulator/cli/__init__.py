"""The `schokoly` command.

A subcommand parses its options, calls the library and prints. It imports the library inside its
function, so that `--help` is fast.
"""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from typing import NoReturn

import click

from simulator import __version__
from simulator.cli import bots, one_game, playing, reading, records, rules
from simulator.cli._signals import INTERRUPTED, interruptible
from simulator.errors import BadInputError, SchokolyError
from simulator.progress import Progress

FAILED, BAD_INPUT = 1, 2


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise click.Abort from None  # or Click would print an empty line


@click.group(
    cls=_Group,
    commands={
        "run": playing.run,
        "sweep": playing.sweep,
        "compare": playing.compare,
        "tune": playing.tune,
        "league": playing.league,
        "play": one_game.play,
        "init": playing.init,
        "import": records.import_games,
        "runs": records.list_runs,
        "leaderboard": reading.leaderboard,
        "balance": reading.balance,
        "report": reading.report,
        "replay": one_game.replay,
        "review": one_game.review,
        "sql": reading.sql,
        "verify": records.verify,
        "rules": rules.command,
        "bots": bots.command,
    },
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="schokoly")
def schokoly() -> None:
    """Play bots against each other at Schokoly, and measure whether the game is fair.

    \b
    Example:
      schokoly run --bot random --bot greedy --bot thrifty --games 10000
    """


def main() -> None:
    # The libraries make so many objects that searching them for garbage, as they load and again at
    # the exit, would take a fifth of a short command.
    gc.set_threshold(5000)
    atexit.register(gc.freeze)
    with interruptible():
        try:
            status = _run_command()
        except (click.Abort, KeyboardInterrupt):
            _exit_now(INTERRUPTED)  # a thread may be in compiled code, which cannot be stopped
    sys.exit(status)


def _run_command() -> int | None:
    """Return the exit status. An expected error is printed as one line."""
    sys.stderr = sys.stderr or io.StringIO()  # if it is closed, `print` would use standard output
    if sys.stdout is None:
        return _print_error("standard output is closed", FAILED)
    if isinstance(sys.stdout, io.TextIOWrapper):  # an ASCII terminal has no ± and no accents
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int | None = schokoly.main(prog_name="schokoly", standalone_mode=False)
        sys.stdout.flush()
        return status
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_INPUT
    except click.ClickException as error:
        return _print_error(error.format_message(), error.exit_code)
    except SchokolyError as error:
        return _print_error(str(error), BAD_INPUT if isinstance(error, BadInputError) else FAILED)
    except BrokenPipeError:  # as in `schokoly sql ... | head`
        _exit_now(FAILED)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _exit_now(_print_error(f"cannot go on: {where}{error.strerror or error}", FAILED))


def _print_error(cause: str, status: int) -> int:
    # `warn` escapes control characters, since a cause may quote a config or a bot's exception.
    for line in f"Error: {cause}".split("\n"):
        Progress().warn(line)
    return status


def _exit_now(status: int) -> NoReturn:
    """Exit without waiting for threads, and without a second error if output cannot be flushed."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)
