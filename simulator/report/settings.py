"""How a run was set up: its config as TOML, and its rules with what is assumed about them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from simulator.game.rules import Rules
from simulator.records.folder import RunFolder
from simulator.records.manifest import Manifest
from simulator.typed_values import as_toml

#: What each setting decides, and whether its default is assumed.
_MEANINGS = {
    "players": ("How many play; four play as two teams", False),
    "deck": ("The tiles; their real faces are not published", True),
    "unplayed_tiles": ("Tiles left unseen at the bottom of the pile", False),
    "hand_size": ("Tiles in a hand", False),
    "smarties": ("Smarties for each seat", False),
    "shared_smarties": ("Partners spend from one pool", True),
    "half_offsets": ("A tile may be laid half a tile out of line", True),
    "min_contacts": ("Edges that a laid tile must share with the table", False),
    "stacking": ("Tiles may be stacked", False),
    "securing": ("Tiles may be secured", False),
    "trading": ("Three players may trade", False),
    "stack_min_tiles": ("Different tiles that a stack must rest on", True),
    "stack_match": ("Where a stack must match a piece", True),
    "stack_and_secure": ("One turn may both stack and secure", True),
    "neutral_scoring": ("Areas of the third kind score", False),
    "neutral_contacts": ("What is counted to win a neutral area", True),
    "neutral_ties": ("Who gets a neutral area on equal contacts", True),
    "tie_break": ("What decides between equal scores", True),
    "handicap": ("Points added to each side's score", False),
    "turn_order": ("The order in which the seats play, over and over", False),
    "house_rules": ("Further rules that forbid placements or give points", False),
}
#: The assumptions that no setting changes.
FIXED_ASSUMPTIONS = (
    "Pieces touch along an edge, whatever their height, and never at a corner.",
    "A stack never overhangs.",
    "A hand with no matching place is laid without a match.",
    "Colours are picked on the first two turns, before drawing.",
    "Any piece of a side's colour counts towards a neutral area, not only its largest area.",
    "Partners sit opposite each other, and do not see each other's hands.",
    "A trade is one offer a turn, once colours are known. Each tile is announced aloud by how many "
    "of its pieces have the receiver's colour, and whoever offered first has the last word.",
)

_MAX_CHARACTERS = 30_000


class Setting(NamedTuple):
    name: str
    value: str
    meaning: str
    marks: list[str]


def rule_settings(rules: Rules, swept: Collection[str] = ()) -> Iterator[Setting]:
    usual = Rules(players=rules.players).settings()
    labels = {"house_rules": [rule.label for rule in rules.house_rules]}
    for name, value in (rules.settings() | labels).items():
        meaning, assumed = _MEANINGS.get(name, ("", False))
        marks = {"assumed": assumed, "changed": value != usual.get(name), "swept": name in swept}
        yield Setting(name, as_toml(value), meaning, [mark for mark in marks if marks[mark]])


def configs_text(runs: Sequence[RunFolder]) -> str:
    """The config that plays each run again, cut short if that is huge."""
    text = "\n\n".join(
        f"# {run.path.resolve().name}\n" * (len(runs) > 1) + config_text(run.manifest)
        for run in runs
    )
    if len(text) > _MAX_CHARACTERS:
        return f"{text[:_MAX_CHARACTERS]}\n\n# The rest is in the run's run.json."
    return text


def config_text(manifest: Manifest) -> str:
    config = manifest.config | {"seed": manifest.seed}
    tables = {name: table for name, table in config.items() if isinstance(table, dict)}
    # A config has no table for the base's parameters: they are dotted keys at the top.
    top = {name: value for name, value in config.items() if name not in tables}
    blocks = [_pairs(top | tables.pop("parameters", {}))]
    for name, table in tables.items():
        if name == "variants":
            blocks += [f"[variants.{_key(own)}]\n{_pairs(table[own])}" for own in table]
        elif table:
            blocks.append(f"[{name}]\n{_pairs(table)}")
    return "\n\n".join(blocks)


def _pairs(table: Mapping[str, Any]) -> str:
    return "\n".join(f"{_key(k)} = {as_toml(v)}" for k, v in table.items() if v is not None)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else as_toml(name)
