"""A config's `[target]`: read, and checked against the games that will be played."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from simulator.analysis.cautions import NEEDS
from simulator.analysis.games import distinct_tiles
from simulator.analysis.measures import Metric
from simulator.analysis.metrics import find_metric, own_metrics
from simulator.config.model import Config
from simulator.config.variants import bot_named
from simulator.errors import BadInputError, unknown
from simulator.game.faces import COLOURS
from simulator.game.rules import Rules

#: No number of games shows that a figure is exactly a value, so one this near meets it.
_NEAR = 0.025
_DIRECTIONS = {"max": math.inf, "min": -math.inf}


class Target(NamedTuple):
    """A range to stay within, or with `low == high` a value to approach, which may be infinite."""

    metric: Metric
    low: float
    high: float
    key: str | None = None  # the one key of the metric that counts, if not all

    def __str__(self) -> str:
        wanted = f"{self.low:g}" if self.low == self.high else f"[{self.low:g}, {self.high:g}]"
        if self.direction:
            wanted = '"max"' if self.direction > 0 else '"min"'
        return f"{self.name} = {wanted}"

    @property
    def name(self) -> str:
        return self.metric.name if self.key is None else f"{self.metric.name}.{self.key}"

    @property
    def direction(self) -> int:
        """1 for "max", -1 for "min", and otherwise 0."""
        return (self.low == math.inf) - (self.low == -math.inf)

    @property
    def is_range(self) -> bool:
        return self.low < self.high

    @property
    def scale(self) -> float:
        """What makes misses of different metrics comparable: a share is its own scale."""
        return 1 if self.direction else max(1, abs(self.low), abs(self.high))

    @property
    def tolerance(self) -> float:
        """How far from a value still meets it. A gap is between two sides, and has both's."""
        return 0 if self.is_range else _NEAR * self.scale * (2 if self.metric.kind == "gap" else 1)


def read_targets(config: Config) -> list[Target]:
    """BadInputError for a metric that does not exist, or one of the user's that is unsound."""
    own, targets = own_metrics(config.metrics), []
    for written, wanted in config.target.items():
        name, _, key = written.partition(".")
        try:
            metric = find_metric(name, own)
        except BadInputError as error:
            raise BadInputError(f"[target]: {error}") from None
        if key and not metric.key:
            raise BadInputError(f"[target]: {metric.name} has no keys, so it cannot take .{key}")
        end = _DIRECTIONS[wanted] if isinstance(wanted, str) else wanted
        low, high = end if isinstance(end, tuple) else (end, end)
        targets.append(Target(metric, low, high, key or None))
    return targets


def measurable_targets(config: Config, rules: Sequence[Rules], bots: Sequence[str]) -> list[Target]:
    """The targets, with their keys as the metrics spell them; or BadInputError."""
    targets = read_targets(config)
    alone = config.schedule == "self-play" or len(config.bots) == 1
    lacking = {"luck": config.repeats == 1} | dict.fromkeys(
        ("skill", "bot_result", "bot_margin"), alone
    )
    for metric in (target.metric for target in targets):
        if metric.needs_moves and config.record == "scores":
            raise BadInputError(f"[target]: {metric.name} needs the moves; give --record all")
        if lacking.get(metric.name):
            raise BadInputError(f"[target]: {metric.name} needs {NEEDS[metric.name]}")
    return with_known_keys(targets, rules, bots)


def with_known_keys(
    targets: Sequence[Target], rules: Sequence[Rules], bots: Sequence[str]
) -> list[Target]:
    return [target._replace(key=_key(target, rules, bots)) for target in targets]


def _key(target: Target, rules: Sequence[Rules], bots: Sequence[str]) -> str | None:
    kind, written, where = target.metric.key, target.key, f"[target]: {target.name}"
    if written is None:
        return None
    if kind == "bot":
        return bot_named(where, written, bots)
    keys = {str(key).lower(): str(key) for each in rules for key in _keys(kind, each)}
    if written.lower() not in keys:
        raise BadInputError(f"{where}: {unknown(kind, written, keys.values())}")
    return keys[written.lower()]


def _keys(kind: str, rules: Rules) -> Sequence[object]:
    keys: dict[str, Sequence[object]] = {
        "seat": range(rules.players),
        "turn": range(rules.turns),
        "round": range(1, rules.turns // rules.players + 1),
        "colour": COLOURS,
        "tile": distinct_tiles(rules),
        "source": ("deal", "seating", "rest"),
    }
    return keys[kind]
