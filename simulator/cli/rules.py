"""`schokoly rules`: show the rules in force, start a house rule, and test one."""

import signal
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simulator.cli._options import PLAY_OPTIONS, config_argument, format_option
from simulator.progress import Progress

if TYPE_CHECKING:
    import polars as pl

    from simulator.game.house_rules import HouseRule
    from simulator.report.tables import Format

notify = Progress().warn


class ShowByDefault(click.Group):
    """Runs `show` unless the first argument names a subcommand."""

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
@config_argument
@PLAY_OPTIONS["players"]
@PLAY_OPTIONS["settings"]
@format_option
def show(config: Path | None, form: "Format", **options: Any) -> None:
    """Show a config's rules, and list the shipped house rules. `show` may be left out.

    \b
    Example:
      schokoly rules configs/chocoly.toml
      schokoly rules show --set rules.deck=two-kind
    """
    import polars as pl

    from simulator.config.loading import Overrides, load_config
    from simulator.config.variants import base_rules
    from simulator.game.house_rules import HouseRule, shipped_rule_files
    from simulator.report.decks import deck_remarks, print_decks, summarise_decks
    from simulator.report.rules import rule_settings
    from simulator.report.tables import print_frame, print_remarks, print_table

    # No bot is loaded and no rule is executed, but a config must name some bot.
    overrides = Overrides(**options, bots=["random"])
    loaded = load_config(config, overrides, default_schedule="self-play")
    rules = base_rules(loaded)
    decks = summarise_decks([("", rules.deck, loaded.origin.deck_remarks.get(rules.deck, ()))])
    settings = _table(
        (setting.name, setting.value, setting.meaning, ", ".join(setting.marks))
        for setting in rule_settings(rules)
    )
    in_force = _house_rules_table(rules.house_rules, "in force")
    shipped = _house_rules_table(map(HouseRule.find, shipped_rule_files()), "shipped")

    if form == "table":
        custom_deck_below = pl.col("value").str.replace(r'^"\{.*', "below")
        print_table(settings.with_columns(custom_deck_below), title="Settings")
        print_decks(decks)
        for title, table in (("House rules in force", in_force), ("Shipped house rules", shipped)):
            if len(table):
                print()
                print_table(table.select("name", "meaning", parameters="value"), title=title)
    else:
        print_frame(pl.concat([settings, in_force, shipped]), form)
    remarks = list(deck_remarks(decks))
    if loaded.sweep or loaded.variants:
        remarks.append("These are the base variant's rules; `sweep --dry-run` shows the others.")
    print_remarks(remarks)


def _table(rows: Iterable[tuple[str, str, str, str]]) -> "pl.DataFrame":
    import polars as pl

    columns = dict.fromkeys(("name", "value", "meaning", "note"), pl.String)
    return pl.DataFrame(list(rows), columns, orient="row")


def _house_rules_table(rules: "Iterable[HouseRule]", note: str) -> "pl.DataFrame":
    return _table(
        (rule.name, rule.label.partition(":")[2], rule.file.summary if rule.file else "", note)
        for rule in rules
    )


@command.command()
@click.argument("name")
def new(name: str) -> None:
    """Write a commented starter house rule to NAME.py.

    \b
    Example:
      schokoly rules new mine
      schokoly sweep --bot thrifty --set 'sweep.rules.house_rules=[[],["./mine.py"]]'
    """
    from simulator.authoring.starters import write_starter

    path, rule = write_starter(name, "house rule")
    click.echo(path)
    notify(f"Next: schokoly rules check {rule}")


@command.command()
@click.argument("spec", metavar="RULE")
@click.option(
    "--games",
    type=click.IntRange(1, 100_000),
    default=200,
    metavar="N",
    help="Games for each bot and number of players.  [default: 200]",
)
@click.option(
    "--debug", is_flag=True, help="Run it uncompiled, and open Python's debugger where it raises."
)
@format_option
def check(spec: str, games: int, debug: bool, form: "Format") -> None:
    """Test a house rule with 2, 3 and 4 players, and show what it does and costs.

    It passes if it compiles, never fails, and gives the same games as in plain Python. Otherwise
    the exit status is 1, or 2 if it cannot be compiled.

    \b
    Example:
      schokoly rules check small_table:size=12
    """
    import polars as pl

    from simulator.authoring.house_rules import check_rule, rule_verdict
    from simulator.report.tables import print_frame, print_remarks

    if debug:
        from simulator.authoring.debugging import debug_rule

        signal.signal(signal.SIGINT, signal.default_int_handler)  # Ctrl-C then stops a hung rule
        click.echo(debug_rule(spec, games))
        return
    rule, trials = check_rule(spec, games, notify)
    table = pl.DataFrame(trials)
    if form == "table":
        columns = {
            "allowed": {"forbade": "games with a\nplacement forbidden", "waived": "turns\nwaived"},
            "points": {"scored": "games with\npoints", "points": "mean\npoints"},
            "smarties_gained": {"smarties": "smarties\na game"},
            "game_over": {"ended": "games ended\nearly"},
            "starting_seat": {"reordered": "games in\nanother order"},
        }
        shown = (columns[name].items() for name in (rule.file.takes if rule.file else ()))
        table = table.select(
            "players",
            "bot",
            "games",
            *(pl.col(field).round(3).alias(title) for each in shown for field, title in each),
            pl.col("slowdown").round(1).alias("times\nas slow"),
        )
    print_frame(table, form)
    print_remarks(rule_verdict(rule, trials))
