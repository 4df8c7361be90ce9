"""`schokoly bots`: list bots, start a new one, test one, and debug a forfeit."""

import os
import signal
import sys
from typing import TYPE_CHECKING, Any

import click

from simulator.cli._options import LOCATION, complete_bot, format_option
from simulator.errors import BadInputError
from simulator.locations import Location
from simulator.progress import Progress

if TYPE_CHECKING:
    from simulator.authoring.bots import BotTrial
    from simulator.report.tables import Format

notify = Progress().warn
_SECONDS = click.FloatRange(0, 10**6, min_open=True)


@click.group(invoke_without_command=True)
@click.option(
    "--bot",
    "specs",
    metavar="BOT",
    multiple=True,
    shell_complete=complete_bot,
    help="Show only this bot, such as ./mine.py. May be repeated.",
)
@format_option
@click.pass_context
def command(context: click.Context, specs: tuple[str, ...], form: "Format") -> None:
    """List the bots with their parameters; or write, test or debug one.

    \b
    Example:
      schokoly bots
      schokoly bots new mine
      schokoly bots check ./mine.py
    """
    if context.invoked_subcommand:
        if specs or form != "table":
            raise BadInputError(f"options go after `bots {context.invoked_subcommand}`")
        return
    import polars as pl

    from simulator.authoring.bots import BotRow, describe_all_bots, describe_bot
    from simulator.report.tables import print_frame, print_remarks

    rows, warnings = ([describe_bot(spec) for spec in specs], []) if specs else describe_all_bots()
    print_frame(pl.DataFrame(rows, schema=BotRow._fields, orient="row"), form)
    print_remarks(warnings)


@command.command()
@click.argument("name")
@click.option(
    "--language",
    type=click.Choice(["python", "javascript"], case_sensitive=False),
    help="A bot in JavaScript is a program for Node.  [default: python]",
)
def new(name: str, language: str | None) -> None:
    """Write a commented starter bot to NAME.py, or NAME.js.

    \b
    Example:
      schokoly bots new mine
      schokoly run --bot ./mine.py --bot greedy
    """
    from simulator.authoring.starters import write_starter

    path, bot = write_starter(name, language=language)
    click.echo(path)
    notify(f"Next: schokoly run --bot {bot} --bot random --bot greedy")


@command.command()
@click.argument("spec", metavar="BOT", shell_complete=complete_bot)
@click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), default=0, metavar="N", help="[default: 0]"
)
@click.option(
    "--seconds",
    type=_SECONDS,
    default=1,
    metavar="S",
    help="About how long to play with each number of players.  [default: 1]",
)
@click.option(
    "--move-seconds",
    type=_SECONDS,
    default=10,
    metavar="S",
    help="A decision that takes longer fails.  [default: 10]",
)
@format_option
def check(spec: str, form: "Format", **options: Any) -> None:
    """Test a bot with 2, 3 and 4 players.

    It plays `random` from every seat. It passes if it forfeits no game, and if another process
    plays the same games from the same seed. Otherwise the exit status is 1.

    \b
    Example:
      schokoly bots check ./mine.py
    """
    from simulator.authoring.bots import bot_verdict, check_bot

    bot, trials = check_bot(spec, notify=notify, **options)
    _print_trials(trials, form)
    notify(bot_verdict(bot, trials, notify))


@command.command()
@click.argument("run", type=LOCATION)
@click.argument("game_id", type=int)
@click.option(
    "--turn",
    type=click.IntRange(0),
    metavar="N",
    help="Stop in the debugger as a Python bot begins to decide on this turn.",
)
@click.option("--edited", is_flag=True, help="Play your files as they are now, not the run's copy.")
def debug(run: Location, game_id: int, turn: int | None, edited: bool) -> None:
    """Play one game of a run again, under Python's debugger.

    The debugger opens where a bot raises or runs out of time. This runs the code of the run's
    bots with your rights. The exit status is 1 if the game is forfeited again.

    \b
    Example:
      schokoly bots debug results/first 17
    """
    from simulator.bots.supervise.client import HASH_SEED, call_with_hash_seed

    if os.environ.get("PYTHONHASHSEED") != HASH_SEED:  # start again, to play as in the run
        options = ["--edited"] if edited else []
        if turn is not None:
            options.append(f"--turn={turn}")
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the debugger
        sys.exit(
            call_with_hash_seed("simulator.cli", "bots", "debug", *options, "--", run, game_id)
        )

    from simulator.authoring.debugging import debug_game

    signal.signal(signal.SIGINT, signal.default_int_handler)  # Ctrl-C then stops a bot that hangs
    click.echo(debug_game(run, game_id, turn=turn, edited=edited, notify=notify))


def _print_trials(trials: "list[BotTrial]", form: "Format") -> None:
    import polars as pl

    from simulator.report.tables import print_data, print_table

    frame = pl.DataFrame(trial.row() for trial in trials).cast({"seconds_per_move": pl.Float64})
    if form != "table":
        print_data([frame], form)
        return
    shown = frame.with_columns(
        pl.col("result").round(2),
        (pl.col("seconds_per_move") * 1000).round_sig_figs(2),
        pl.col("repeatable", "passed").replace_strict({True: "yes", False: "no"}),
    )
    print_table(shown.rename({"result": "result\nv random", "seconds_per_move": "ms a\nmove"}))
