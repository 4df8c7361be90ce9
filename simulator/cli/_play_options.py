"""The options of the commands that play games."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from simulator.cli._completion import complete_bot

if TYPE_CHECKING:
    from simulator.config import Overrides

Command = TypeVar("Command", bound=Callable[..., Any])

# Numbers stay text here: the config reads them, so that "1M" means the same in both places.
_OPTIONS = {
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
        "--address", metavar="ADDRESS", help="Use this running Ray cluster, given as HOST:PORT."
    ),
    "record": click.option(
        "--record", metavar="all|scores", help="Every move, or final scores only.  [default: all]"
    ),
    "move_seconds": click.option(
        "--move-seconds", metavar="S", help="A bot that takes longer over a decision forfeits."
    ),
    "resume": click.option(
        "--resume", is_flag=True, help="Finish the run in --out; a larger --games extends it."
    ),
}


@dataclass(frozen=True, kw_only=True)
class PlayOptions:
    """What `play_options` gives a command as keywords: `PlayOptions(**options)`."""

    bots: tuple[str, ...] = ()
    games: str | None = None
    players: str | None = None
    seed: str | None = None
    settings: tuple[str, ...] = ()
    out: Path | None = None
    workers: int | None = None
    address: str | None = None
    record: str | None = None
    move_seconds: str | None = None
    resume: bool = False

    def overrides(self) -> "Overrides":
        from simulator.config import Overrides

        return Overrides(**{field.name: getattr(self, field.name) for field in fields(Overrides)})


def play_options(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command these options, but for the fields of PlayOptions named in `without`."""

    def decorate(command: Command) -> Command:
        for name, option in reversed(_OPTIONS.items()):
            if name not in without:
                command = option(command)
        return command

    return decorate
