"""From a config to the variants that it plays, each one checked."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from simulator.config.house_rules import RuleFinder
from simulator.config.model import Config
from simulator.errors import BadInputError, unknown
from simulator.game.decks import deck_text, tiles_of
from simulator.game.faces import tile_of
from simulator.game.rules import Rules

BASE = "base"

Changes = Mapping[str, Any]


def base_rules(config: Config) -> Rules:
    """The base variant's, without a look at any bot."""
    return RuleFinder({}).rules(config.rules, config.parameters)


def changed_rules(base: Mapping[str, Any], changes: Changes) -> dict[str, Any]:
    """The settings of `[rules]` with those of the changes that concern them."""
    wanted = {k.removeprefix("rules."): v for k, v in changes.items() if k.startswith("rules.")}
    settings = {**base, **{rule: value for rule, value in wanted.items() if "." not in rule}}
    if faces := {rule.removeprefix("deck."): n for rule, n in wanted.items() if "." in rule}:
        settings["deck"] = _with_copies(settings.get("deck", Rules.deck), faces)
    if "players" in wanted and settings.get("handicap") in ([0, 0], [0, 0, 0]):
        del settings["handicap"]  # zeros are no handicap, for any number of sides
    return settings


def bot_named(key: str, written: str, names: Collection[str]) -> str:
    """That bot's name; else the only one that is it in another case or with parameters."""
    alike = [
        name for name in names if written.lower() in (name.lower(), name.partition(":")[0].lower())
    ]
    if written in names or len(alike) == 1:
        return written if written in names else alike[0]
    if alike:
        raise BadInputError(f"{key} could mean {' or '.join(alike)}; tell them apart by name=")
    raise BadInputError(f"{key}: {unknown('bot', written, names)}")


def _with_copies(deck: str, faces: Mapping[str, Any]) -> str:
    copies: dict[str, Any] = Counter(tiles_of(deck))
    if len({tile_of(face) for face in faces}) < len(faces):
        raise BadInputError(f"two of the faces {', '.join(faces)} are one tile, turned")
    for face, count in faces.items():
        copies[next((held for held in copies if tile_of(held) == tile_of(face)), face)] = count
    return deck_text(copies)
