"""The arguments and options that several commands share, and how the library gets them."""

import os
import shlex
import signal
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

from simulator.paths import local_path, location
from simulator.progress import Progress
from simulator.shipped_files import STRATEGIES

Command = TypeVar("Command", bound=Callable[..., Any])


class LocalPath(click.Path):
    """A path that is not a URL."""

    def coerce_path_result(self, value: str | os.PathLike[str]) -> Path:
        return local_path(value)


class RunLocation(click.Path):
    """A local path, or one in an object store."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return location(value)


PATH, LOCATION = LocalPath(), RunLocation()


def complete_bot(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    """Offer the shell the built-in bots and the Python files whose names begin as typed."""
    folder = typed[: typed.rfind("/") + 1]
    files = [folder + path.name for path in Path(folder).glob("[!.]*.py")]
    names = [path.stem for path in STRATEGIES.glob("[!_.]*.py")]
    return sorted(word for word in (*names, *files) if word.startswith(typed))


config_argument = click.argument("config", required=False, type=PATH)
runs_argument = click.argument("runs", metavar="RUN...", nargs=-1, required=True, type=LOCATION)
trust_option = click.option(
    "--trust", is_flag=True, help="Execute the run's own house rules, with your user's rights."
)
format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json"], case_sensitive=False),
    default="table",
    show_default=True,
    help="A table for people, or every column for programs.",
)
anchor_option = click.option(
    "--anchor",
    metavar="BOT[=ELO]",
    help="Fix this bot's rating at 0, or at ELO.  [default: the ratings average 0]",
)

# Numbers stay text here. The config parses them, so that "1M" means the same in both places.
PLAY_OPTIONS = {
    "bots": click.option(
        "--bot",
        "bots",
        multiple=True,
        metavar="BOT",
        shell_complete=complete_bot,
        help="A bot: greedy, ./mine.py, or mcts:iterations=200,name=fast. Repeat it for each.",
    ),
    "games": click.option(
        "--games", metavar="N", help="Games for each variant, such as 5000 or 1M.  [default: 1000]"
    ),
    "players": click.option("--players", metavar="N", help="2, 3 or 4.  [default: 2]"),
    "seed": click.option("--seed", metavar="N", help="Without one, a seed is drawn and printed."),
    "settings": click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="KEY=VALUE",
        help="Any key of the config, such as rules.handicap=[4,0]. May be repeated.",
    ),
    "out": click.option(
        "--out",
        type=LOCATION,
        metavar="DIR",
        help="The run's folder, or s3://BUCKET/PATH.  [default: a new one under results/]",
    ),
    "title": click.option(
        "--title", metavar="TEXT", help="A name for the run, in its report and in `schokoly runs`."
    ),
    "note": click.option("--note", metavar="TEXT", help="Words to stand under the report's title."),
    "workers": click.option(
        "--workers",
        type=int,
        metavar="N",
        help="Ray workers; 0 plays in this process.  [default: every core, unless the job is tiny]",
    ),
    "address": click.option(
        "--address",
        metavar="ADDRESS",
        help="Use this running Ray cluster: HOST:PORT, ray://HOST:PORT or auto.  "
        "[default: inside a Ray job, its cluster]",
    ),
    "record": click.option(
        "--record", metavar="all|scores", help="Every move, or final scores only.  [default: all]"
    ),
    "move_seconds": click.option(
        "--move-seconds", metavar="S", help="A bot that takes longer over a decision forfeits."
    ),
    "learn": click.option(
        "--learn/--no-learn",
        default=None,
        help="Fit the bots' weights to each variant first, or take a quick and provisional look.  "
        "[default: learn]",
    ),
    "resume": click.option(
        "--resume", is_flag=True, help="Finish the run in --out, or add games, variants or bots."
    ),
}


def play_options(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Add all of PLAY_OPTIONS to a command, except those named in `without`."""

    def decorate(command: Command) -> Command:
        for name, option in reversed(PLAY_OPTIONS.items()):
            if name not in without:
                command = option(command)
        return command

    return decorate


class _CommandProgress(Progress):
    """Progress messages that say how to resume with a command, rather than a Python call."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__()
        self._worker_options: list[str] = []
        for name in ("workers", "address"):
            if options.get(name) is not None:
                self._worker_options += [f"--{name}", str(options[name])]

    def how_to_resume(self, command: str, path: object) -> str:
        resume = [] if command == "league" else ["--resume", "--out"]
        return shlex.join(["schokoly", command, *resume, str(path), *self._worker_options])


def library_arguments(options: dict[str, Any]) -> dict[str, Any]:
    """Turn a command's options into keyword arguments for `simulator.run` and the like."""
    # Importing polars stops Ctrl-C from interrupting system calls, so import it and undo that.
    import polars  # noqa: F401

    signal.siginterrupt(signal.SIGINT, True)
    given = {name: value for name, value in options.items() if value != ()}
    return given | {"progress": _CommandProgress(options)}
