"""Writes the winner of a `tune` as a config, which `play`, `run` and `sweep` take."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from simulator.bots.source import IN_MEMORY
from simulator.config.model import Config
from simulator.config.writing import config_as_toml
from simulator.files import write_file
from simulator.game.rules import Rules
from simulator.locations import Location
from simulator.specs import BotSpec, RuleSpec
from simulator.tournament.variants import Variant
from simulator.typed_values import parse_toml_value

WINNER = "winner.toml"
#: The folder, beside that file, of the winner's house rules that are not shipped.
_RULES = "winner"
#: The winner's config repeats these, if they are not the defaults. Without the seed, it plays
#: other deals than those on which it won.
_KEPT = {"games", "schedule", "repeats", "record", "move_seconds", "learn", "fits"}
_HEADING = """\
# The winner of `schokoly tune`. Try it with `schokoly play winner.toml`, or add a [sweep].

"""


def write_winner(folder: Location, config: Config, winner: Variant) -> Location:
    """Write the config into a tune's folder, unless it is there: its user may have edited it."""
    if (path := folder / WINNER).exists():
        return path
    house_rules = []
    names = Counter(name for name, _ in {(r.name, r.digest) for r in winner.rules.house_rules})
    for rule in winner.rules.house_rules:
        target = rule.name
        if rule.file and not rule.is_shipped:
            apart = f"{rule.digest}/" * (names[rule.name] > 1)
            target = f"./{_RULES}/{apart}{rule.name}.py"
            write_file(folder / target, rule.file.text)
        house_rules.append(str(RuleSpec(target, dict(rule.parameters))))
    # A metric that is a polars expression cannot be written, and so neither can its target.
    metrics = config.stored()["metrics"]
    unwritten = config.metrics.keys() - metrics.keys()
    settings = config.model_dump(include=_KEPT, exclude_defaults=True) | {
        "bots": list(_bots(config, winner)) or None,
        "rules": unusual_settings(winner.rules, house_rules),
        "metrics": metrics,
        "target": {name: goal for name, goal in config.target.items() if name not in unwritten},
    }
    write_file(path, f"{_HEADING}{config_as_toml(settings)}\n")
    return path


def unusual_settings(rules: Rules, house_rules: list[str]) -> dict[str, Any]:
    """Return `[rules]` as a person would write it, with the house rules given in this form."""
    usual = Rules(players=rules.players).settings() | {"players": Rules().players}
    settings = rules.settings() | {"house_rules": house_rules}
    settings = {name: value for name, value in settings.items() if value != usual[name]}
    if "smarties" in settings and len(set(rules.smarties)) == 1:
        settings["smarties"] = sum(rules.smarties)
    if "deck" in settings:
        settings["deck"] = parse_toml_value(rules.deck) or rules.deck
    return settings


def _bots(config: Config, winner: Variant) -> Iterator[str]:
    """Yield the bots with the winner's parameters. A config cannot name a Python object."""
    for spec, bot in zip(map(BotSpec.parse, config.bots), winner.bots, strict=True):
        if bot.source.origin != IN_MEMORY:
            changed = BotSpec(spec.target, bot.parameters, bot.name)
            yield str(spec if bot.parameters == spec.parameters else changed)
