"""The commands that play games, and `init`, which copies the example configs for them."""

import os
import shlex
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import simulator
from simulator.cli._options import (
    PATH,
    anchor_option,
    complete_bot,
    config_argument,
    format_option,
    library_arguments,
    play_options,
)
from simulator.errors import BadInputError
from simulator.files import write_file
from simulator.shipped_files import CONFIGS

if TYPE_CHECKING:
    from simulator.report.tables import Format

_float_option = partial(click.option, type=float, metavar="X")
_config_option = click.option(
    "--config", type=PATH, metavar="FILE", help="Take the rules from this config."
)


@click.command()
@config_argument
@play_options()
@format_option
def run(config: Path | None, form: "Format", **options: Any) -> None:
    """Play a tournament, write its records, and print its leaderboard.

    Options override CONFIG, a TOML file. One bot alone plays itself. Ctrl-C keeps the finished
    games, and prints the command that resumes the run.

    \b
    Examples:
      schokoly run --bot random --bot greedy --bot thrifty --games 1M
      schokoly run --bot ./mine.py --bot expert --players 3 --out results/mine
      schokoly run --resume --out results/mine --games 10000
    """
    result = simulator.run(config, **library_arguments(options))

    from simulator.cli._printing import print_run

    print_run(result, form)


@click.command()
@config_argument
@play_options()
@click.option(
    "--dry-run", is_flag=True, help="Write nothing; show the variants, and what they would cost."
)
@format_option
def sweep(config: Path | None, dry_run: bool, form: "Format", **options: Any) -> None:
    """Play every variant of the rules in a config, and print how balanced each is.

    The variants are every combination in CONFIG's [sweep], and its named [variants]. All meet the
    same deals, and all are checked before the first game. `schokoly init` copies out examples.

    \b
    Examples:
      schokoly sweep configs/handicap.toml --dry-run
      schokoly sweep configs/handicap.toml --games 20000
      schokoly sweep --bot thrifty --set 'sweep.rules.hand_size=[2,4,6]'
    """
    if config is None and not (options["resume"] or options["settings"] or options["bots"]):
        raise click.UsageError(
            "sweep needs a CONFIG or a --bot; `schokoly init` copies out some example configs"
        )

    arguments = library_arguments(options)

    from simulator.cli._printing import print_estimate, print_run
    from simulator.experiments.estimates import estimate_sweep

    if dry_run:
        print_estimate(estimate_sweep(config, **arguments), form)
    else:
        print_run(simulator.sweep(config, **arguments), form)


@click.command()
@click.argument("new", required=False, shell_complete=complete_bot)
@click.argument("old", required=False, shell_complete=complete_bot)
@_float_option("--elo0", help="A lead in Elo that does not count as stronger.  [default: 0]")
@_float_option("--elo1", help="A lead in Elo that counts as stronger.  [default: 10]")
@_float_option("--alpha", help='The chance of "stronger" at a lead of --elo0.  [default: 0.05]')
@_float_option("--beta", help='The chance of "not stronger" at a lead of --elo1.  [default: 0.05]')
@click.option("--max-games", metavar="N", help="Stop undecided after N games.  [default: 100000]")
@_config_option
@play_options(without=("bots", "games"))
@format_option
def compare(form: "Format", **options: Any) -> None:
    """Play until a sequential test decides whether NEW is stronger than OLD.

    Both bots play every deal from every seat. The verdict and the number of games depend on the
    seed alone, and the games are kept as an ordinary run.

    \b
    Examples:
      schokoly compare ./v2/bot.py:name=new ./v1/bot.py:name=old
      schokoly compare thrifty:price=6 thrifty --elo1 5 --max-games 1M
    """
    result = simulator.compare(**library_arguments(options))

    from simulator.cli._printing import print_comparison

    print_comparison(result, form)


@click.command()
@config_argument
@click.option(
    "--trials",
    metavar="N",
    help="Play at most N variants, chosen by an optimiser.  [default: the whole grid races]",
)
@click.option(
    "--budget",
    type=float,
    metavar="SHARE",
    help="Play at most this share of the games of a sweep of as many variants.  [default: a third]",
)
@play_options()
@click.option(
    "--dry-run", is_flag=True, help="Write nothing; show the size of the grid, and the cost."
)
@format_option
def tune(config: Path | None, dry_run: bool, form: "Format", **options: Any) -> None:
    """Search CONFIG's sweep for the variant that best meets its [target].

    Hopeless variants are dropped early, and the winner is confirmed on fresh deals. With --trials
    the grid may have billions of variants. --out gets the runs, and the winner as winner.toml.

    \b
    Examples:
      schokoly tune configs/handicap.toml
      schokoly tune configs/smarties.toml --set "target.skill=[0.9, 1]"
      schokoly tune configs/deck-search.toml --trials 200 --dry-run
    """
    arguments = library_arguments(options)

    from simulator.cli._printing import print_estimate, print_tuning
    from simulator.experiments.estimates import estimate_tune

    if dry_run:
        print_estimate(estimate_tune(config, **arguments), form)
    else:
        print_tuning(simulator.tune(config, **arguments), form)


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.argument("bots", metavar="[BOT]...", nargs=-1, shell_complete=complete_bot)
@_config_option
@click.option("--games", metavar="N", help="Games for each pairing.  [default: 1000]")
@play_options(without=("bots", "games", "out", "resume", "title", "note"))
@click.option(
    "--retire", metavar="NAME", multiple=True, help="This version plays no more. May be repeated."
)
@anchor_option
@format_option
def league(folder: Path, anchor: str | None, form: "Format", **options: Any) -> None:
    """Enter bots into a standing league, and print its leaderboard.

    A new or edited bot enters as a new version, and plays each earlier one on the same deals. The
    first call fixes the rules and the seed. After Ctrl-C, the next call resumes.

    \b
    Examples:
      schokoly league ladder random greedy expert ./mine.py
      schokoly league ladder ./mine.py --anchor greedy=1500
    """
    if simulator.league(folder, **library_arguments(options)):
        from simulator.report.results import print_leaderboard

        print_leaderboard([folder], form, anchor=anchor)


@click.command()
@click.argument("folder", metavar="[DIR]", type=PATH, default="configs")
def init(folder: Path) -> None:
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
