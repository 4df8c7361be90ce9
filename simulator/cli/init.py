"""`schokoly init`: copy the example configs."""

import os
import shlex
from pathlib import Path

import click

from simulator.errors import BadInputError
from simulator.files import write_file
from simulator.shipped_files import CONFIGS


@click.command()
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), default="configs")
def command(folder: Path) -> None:
    """Copy the example configs to DIR, by default ./configs.

    A file that is already there is left as it is.

    \b
    Example:
      schokoly init
      schokoly run configs/quickstart.toml
    """
    if folder.exists() and not folder.is_dir():
        raise BadInputError(f"{folder} is a file; give a folder for the configs")
    # The Python files are house rules that some of the configs use.
    for example in sorted([*CONFIGS.rglob("*.toml"), *CONFIGS.rglob("*.py")]):
        copy = folder / example.relative_to(CONFIGS)
        if not os.path.lexists(copy):
            write_file(copy, example.read_bytes())
            click.echo(click.format_filename(copy))
        elif not copy.is_file() or copy.read_bytes() != example.read_bytes():
            click.echo(f"Kept your own {click.format_filename(copy)}.", err=True)
    click.echo(f"Next: schokoly run {shlex.quote(str(folder / 'quickstart.toml'))}", err=True)
