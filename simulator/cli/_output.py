"""The options that the commands which print tables share."""

import click

#: Gives the command a `form`, for the functions of `simulator.report.tables`.
format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json"], case_sensitive=False),
    default="table",
    show_default=True,
    help="A table for people, or every column for programs.",
)
trust_option = click.option(
    "--trust", is_flag=True, help="Execute the run's own house rules, which have your rights."
)
anchor_option = click.option(
    "--anchor",
    metavar="BOT[=ELO]",
    help="Rate this bot 0, or as given.  [default: the ratings average 0]",
)
