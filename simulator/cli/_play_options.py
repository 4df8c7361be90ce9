"""The options of the commands that play games."""

import shlex
import signal
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

from simulator.cli._completion import complete_bot
from simulator.progress import Progress

Command = TypeVar("Command", bound=Callable[..., Any])

# Numbers stay text here: the config reads them, so that "1M" means the same in both places.
OPTIONS = {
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
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="The run's folder.  [default: a new one under results/]",
    ),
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
        help="Fit the bots' weights to each variant first.  "
        "[default: where it has a house rule or another turn order]",
    ),
    "resume": click.option(
        "--resume", is_flag=True, help="Finish the run in --out; more games or variants extend it."
    ),
}


class CommandProgress(Progress):
    """Says how to go on in the words of the command line."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__()
        where = ((f"--{name}", options.get(name)) for name in ("workers", "address"))
        self._where = [str(word) for pair in where if pair[1] is not None for word in pair]

    def how_to_resume(self, command: str, path: Path) -> str:
        again = [] if command == "league" else ["--resume", "--out"]
        return shlex.join(["schokoly", command, *again, str(path), *self._where])


def keywords(options: dict[str, Any]) -> dict[str, Any]:
    """The options as `simulator.run` and its like take them."""
    import polars  # noqa: F401

    signal.siginterrupt(signal.SIGINT, True)  # on import, polars has system calls ignore Ctrl-C
    given = {name: value for name, value in options.items() if value != ()}
    return given | {"progress": CommandProgress(options)}


def play_options(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command these options, but for those named in `without`."""

    def decorate(command: Command) -> Command:
        for name, option in reversed(OPTIONS.items()):
            if name not in without:
                command = option(command)
        return command

    return decorate
