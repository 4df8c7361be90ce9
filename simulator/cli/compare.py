"""`schokoly compare`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simulator.cli._completion import complete_bot
from simulator.cli._output import format_option
from simulator.cli._play_options import PlayOptions, play_options
from simulator.cli._session import notify, out_folder, session

if TYPE_CHECKING:
    from simulator.report.tables import Format


_number = partial(click.option, type=float, show_default=True, metavar="X")


@click.command("compare")
@click.argument("new", shell_complete=complete_bot)
@click.argument("old", shell_complete=complete_bot)
@_number("--elo0", default=0, help="A lead in Elo that does not count as stronger.")
@_number("--elo1", default=10, help="A lead in Elo that does.")
@_number("--alpha", default=0.05, help='The chance of "stronger" at a lead of --elo0.')
@_number("--beta", default=0.05, help='The chance of "not stronger" at a lead of --elo1.')
@click.option(
    "--max-games", metavar="N", default="100000", show_default=True, help="Give up after so many."
)
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Take the rules from this config.",
)
@play_options(without=("bots", "games", "resume"))
@format_option
def command(
    new: str,
    old: str,
    elo0: float,
    elo1: float,
    alpha: float,
    beta: float,
    max_games: str,
    config: Path | None,
    form: "Format",
    **given: Any,
) -> None:
    """Play until a sequential test decides whether NEW is stronger than OLD.

    Both bots play every deal from every seat. The verdict and the number of games depend on the
    seed alone, and the games are kept as an ordinary run.

    \b
    Examples:
      schokoly compare ./v2/bot.py:name=new ./v1/bot.py:name=old
      schokoly compare thrifty:price=6 thrifty --elo1 5 --max-games 1M
    """
    options = PlayOptions(**given)
    with session(options) as pool:
        from simulator.analysis.sequential import SequentialTest
        from simulator.cli._experiments import ratio_display, watched
        from simulator.config import load_config, resolve_variants
        from simulator.errors import BadInputError
        from simulator.experiments.compare import Comparison
        from simulator.experiments.outcomes import print_comparison
        from simulator.tournament.plan import games_per_deal
        from simulator.tournament.tournament import Tournament
        from simulator.typed_values import whole_number

        test = SequentialTest(elo0, elo1, alpha, beta)
        if (most := whole_number("--max-games", max_games)) < 1:
            raise BadInputError(f"--max-games must be 1 or more, not {most}")
        settings = (*options.settings, "schedule=round-robin")
        overrides = replace(options.overrides(), bots=(new, old), games=most, settings=settings)
        loaded = load_config(config, overrides, default_schedule="round-robin")
        variants = resolve_variants(loaded, base_only=True)
        deals = [range(max(most // games_per_deal(loaded, variants[0]), 1))]
        with out_folder(options, "compare") as path:
            tournament = Tournament.begin(
                pool, path, loaded, variants, command="compare", deals=deals
            )
        notify(f"Comparing with seed {tournament.manifest.seed} into {path}")
        comparison = Comparison(tournament, test)
        with watched(path), tournament, ratio_display(comparison) as on_step:
            comparison.play(on_step)
    print_comparison(comparison.outcome(), test, form)
