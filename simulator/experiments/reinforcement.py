"""`simulator.env`, which says what to install if PettingZoo is missing."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from simulator.bots.asking import load_bot
from simulator.config.overrides import Overrides, load_config
from simulator.config.variants import base_rules
from simulator.errors import BadInputError
from simulator.game.deciders import Decider
from simulator.game.rules import Rules

if TYPE_CHECKING:
    from simulator.experiments.environment import Environment


def env(
    rules: Rules | Mapping[str, Any] | None = None,
    *,
    bots: Mapping[int, str | Decider] | None = None,
    render_mode: str | None = None,
) -> "Environment":
    """A PettingZoo AEC environment. It needs the extra `rl`.

    `rules` is a `Rules`, or a dict as under `[rules]`. `bots` gives seats, by number, to bots as
    `--bot` takes them. The other seats are the agents `seat_0`, `seat_1` and so on.
    """
    if not (find_spec("pettingzoo") and find_spec("gymnasium")):
        raise ModuleNotFoundError(
            "simulator.env needs PettingZoo: install schokoly with its extra rl, as in "
            "pip install '.[rl]'",
            name="pettingzoo",
        )
    from simulator.experiments.environment import Environment

    if not isinstance(rules, Rules):
        given = Overrides(rules=rules, bots=["random"])
        rules = base_rules(load_config(None, given, default_schedule="self-play"))
    seats, bots = range(rules.players), bots or {}
    if not isinstance(bots, Mapping) or not set(bots) < set(seats):
        raise BadInputError(
            f"bots gives some of the seats 0 to {seats[-1]} to bots, but not all, as in "
            f'{{1: "greedy"}}; not {bots!r:.100}'
        )
    loaded = {seat: b if isinstance(b, Decider) else load_bot(b) for seat, b in bots.items()}
    return Environment(rules, loaded, render_mode)
