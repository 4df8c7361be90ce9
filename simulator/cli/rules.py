"""`schokoly rules`: show the rules in force, start a house rule, and test one."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simulator.cli._output import format_option
from simulator.cli._play_options import OPTIONS
from simulator.progress import Progress

if TYPE_CHECKING:
    from simulator.report.tables import Format

notify = Progress().warn


class ShowByDefault(click.Group):
    """A first word that names no subcommand is a config to show."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = args and args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if named else ["show", *args])


@click.group(cls=ShowByDefault, subcommand_metavar="[CONFIG | COMMAND [ARGS]...]")
def command() -> None:
    """Show the settings, deck and house rules in force; or write or test a house rule.

    \b
    Example:
      schokoly rules
      schokoly rules new mine
      schokoly rules check ./mine.py
    """


@command.command()
@click.argument("config", required=False, type=click.Path(path_type=Path))
@OPTIONS["players"]
@OPTIONS["settings"]
@format_option
def show(config: Path | None, form: "Format", **options: Any) -> None:
    """Show a config's rules, and list the shipped house rules. `show` may be left out.

    \b
    Example:
      schokoly rules configs/chocoly.toml
      schokoly rules show --set rules.deck=two-kind
    """
    from simulator.config.overrides import Overrides
    from simulator.experiments.rules_in_force import print_rules

    print_rules(config, Overrides(**options), form)


@command.command()
@click.argument("name")
def new(name: str) -> None:
    """Write a commented starter house rule to NAME.py.

    \b
    Example:
      schokoly rules new mine
      schokoly sweep --bot thrifty --set 'sweep.rules.house_rules=[[],["./mine.py"]]'
    """
    from simulator.authoring.starter import write_starter

    path, rule = write_starter(name, "house rule")
    click.echo(path)
    notify(f"Next: schokoly rules check {rule}")


@command.command()
@click.argument("written", metavar="RULE")
@click.option(
    "--games",
    type=click.IntRange(1, 100_000),
    default=200,
    metavar="N",
    help="For each bot and number of players.  [default: 200]",
)
@click.option(
    "--debug", is_flag=True, help="Run it uncompiled, and open Python's debugger where it raises."
)
@format_option
def check(written: str, games: int, debug: bool, form: "Format") -> None:
    """Test a house rule with 2, 3 and 4 players, and show what it does.

    It passes if it compiles, never fails, and gives the same games as in plain Python. Otherwise
    the exit status is 1, or 2 if it cannot be compiled.

    \b
    Example:
      schokoly rules check small_table:size=12
    """
    import polars as pl

    from simulator.authoring.rule_checking import check_rule, debug_rule, rule_verdict
    from simulator.report.tables import print_frame, print_remarks

    if debug:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # it stops a rule that hangs
        click.echo(debug_rule(written, games))
        return
    rule, trials = check_rule(written, games, notify)
    table = pl.DataFrame(trials)
    if form == "table":
        table = table.select(
            "players",
            "bot",
            "games",
            pl.col("forbade").round(3).alias("games with a\nplacement forbidden"),
            pl.col("waived").round(3).alias("turns\nwaived"),
            pl.col("scored").round(3).alias("games with\npoints"),
            pl.col("points").round(1).alias("mean\npoints"),
        )
    print_frame(table, form)
    print_remarks(rule_verdict(rule, trials))
