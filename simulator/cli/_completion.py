"""What the shell offers for a bot."""

from pathlib import Path

import click

from simulator.shipped_files import STRATEGIES


def complete_bot(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    """The built-in bots' names and the Python files that begin as typed."""
    folder = typed[: typed.rfind("/") + 1]
    files = [folder + path.name for path in Path(folder).glob("[!.]*.py")]
    names = [path.stem for path in STRATEGIES.glob("[!_.]*.py")]
    return sorted(word for word in (*names, *files) if word.startswith(typed))
