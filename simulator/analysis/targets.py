"""A config's `[target]`: reading it, and judging how near a variant comes to it."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from simulator.analysis.balance import skill_ranking
from simulator.analysis.games import distinct_tiles, full_rounds
from simulator.analysis.intervals import Estimate, Figures, growth_needed
from simulator.analysis.measures import LineupSums, Metric, measure_variants
from simulator.analysis.metric_selection import find_metric, parse_metrics
from simulator.analysis.metrics import LUCK_SOURCES, REQUIREMENTS
from simulator.analysis.runs import Runs
from simulator.config.model import Config
from simulator.config.variants import find_bot_name
from simulator.errors import BadInputError, unknown
from simulator.game.faces import COLOURS
from simulator.game.rules import Rules
from simulator.records.folder import RunFolder

Judgement = Literal["meets", "misses", "undecided"]

#: No number of games shows that a figure is exactly a value, so a figure this near it meets it.
_TOLERANCE = 0.025
_DIRECTIONS = {"max": math.inf, "min": -math.inf}
#: A miss is the largest of many figures. Only so many of the largest count towards its error.
_MAX_CONTENDERS = 12


class Target(NamedTuple):
    """A range to stay within, or if `low == high` a value to approach.

    "max" and "min" are values of plus and minus infinity.
    """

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
        return {math.inf: 1, -math.inf: -1}.get(self.low, 0)

    @property
    def is_range(self) -> bool:
        return self.low < self.high

    @property
    def scale(self) -> float:
        """The unit in which a miss is counted, so that different metrics can be added up."""
        return 1 if self.direction else max(1, abs(self.low), abs(self.high))

    @property
    def tolerance(self) -> float:
        """How far a figure may be from a value and still meet it."""
        if self.is_range:
            return 0
        sides = 2 if self.metric.kind == "gap" else 1  # a gap has the tolerance of both its sides
        return _TOLERANCE * self.scale * sides


def read_targets(config: Config) -> list[Target]:
    """A config's targets. BadInputError if they are bad, or if any of its `[metrics]` is."""
    metrics, targets = parse_metrics(config.metrics), []
    for written, wanted in config.target.items():
        name, _, key = written.partition(".")
        try:
            found = find_metric(name, config.metrics)
        except BadInputError as error:
            raise BadInputError(f"[target]: {error}") from None
        metric = metrics.get(found.name, found)  # targets on one metric must share its object
        if key and not metric.key:
            raise BadInputError(f"[target]: {metric.name} has no keys, so it cannot take .{key}")
        end = _DIRECTIONS[wanted] if isinstance(wanted, str) else wanted
        low, high = end if isinstance(end, tuple) else (end, end)
        targets.append(Target(metric, low, high, key or None))
    return targets


def measurable_targets(config: Config, rules: Sequence[Rules], bots: Sequence[str]) -> list[Target]:
    """A config's targets with their keys checked. BadInputError if its games cannot show one."""
    targets = read_targets(config)
    impossible = set()
    if config.repeats == 1:
        impossible.add("luck")
    if config.schedule == "self-play" or len(config.bots) == 1:
        impossible |= {"skill", "bot_result", "bot_margin"}
    for metric in (target.metric for target in targets):
        if metric.needs_moves and config.record == "scores":
            raise BadInputError(f"[target]: {metric.name} needs the moves; give --record all")
        if metric.name in impossible:
            raise BadInputError(f"[target]: {metric.name} needs {REQUIREMENTS[metric.name]}")
    return with_known_keys(targets, rules, bots)


def stored_targets(run: RunFolder, metrics: Mapping[str, Any]) -> list[Target]:
    """A run's targets, given users' metrics. There are none if one needs a metric not stored."""
    entries = run.manifest.variants
    try:
        config = Config.checked(run.manifest.config | {"metrics": dict(metrics)})
        rules = [entry.parsed_rules() for entry in entries]
        return with_known_keys(read_targets(config), rules, [bot.name for bot in entries[0].bots])
    except BadInputError:
        return []


def with_known_keys(
    targets: Sequence[Target], rules: Sequence[Rules], bots: Sequence[str]
) -> list[Target]:
    """The targets with each key as its metric writes it. BadInputError for a bad key."""
    return [target._replace(key=_key(target, rules, bots)) for target in targets]


def _key(target: Target, rules: Sequence[Rules], bots: Sequence[str]) -> str | None:
    kind, written, where = target.metric.key, target.key, f"[target]: {target.name}"
    if written is None:
        return None
    if kind == "bot":
        return find_bot_name(where, written, bots)
    keys = {str(key).lower(): str(key) for each in rules for key in _keys(each)[kind]}
    if written.lower() not in keys:
        raise BadInputError(f"{where}: {unknown(kind, written, keys.values())}")
    return keys[written.lower()]


def _keys(rules: Rules) -> dict[str, Sequence[object]]:
    """The keys of each kind that a metric can have under these rules."""
    return {
        "seat": range(rules.players),
        "turn": range(rules.turns),
        "round": full_rounds(rules),
        "colour": COLOURS,
        "tile": distinct_tiles(rules),
        "source": LUCK_SOURCES,
    }


class TargetReading(NamedTuple):
    """A target's figure for the lineup and key farthest from it, or else least surely in it."""

    target: Target
    lineup: str
    key: str | None
    value: float
    low: float
    high: float
    #: How far the figure lies inside the target, in margins of error, for the lineup and key for
    #: which that is least. It is negative outside the target.
    depth: float

    @property
    def miss(self) -> float:
        """How far the figure is from the target. For "max" and "min" only differences matter."""
        target = self.target
        if target.direction:
            return -target.direction * self.value
        return max(target.low - self.value, self.value - target.high, 0)

    @property
    def judgement(self) -> Judgement | None:
        """None for "max" and "min", which nothing meets."""
        if self.target.direction:
            return None
        if self.depth >= 1:
            return "meets"
        return "misses" if self.depth < -1 else "undecided"


@dataclass(frozen=True)
class Standing:
    """How one variant does against the targets."""

    readings: list[TargetReading]
    games: int
    deals: int
    #: The total miss is the largest of these figures. It sums each target's miss for its worst
    #: lineup and key.
    miss: Estimate

    @property
    def judgement(self) -> Judgement | None:
        found = {reading.judgement for reading in self.readings}
        worst_first: tuple[Judgement, ...] = ("misses", "undecided", "meets")
        return next((judgement for judgement in worst_first if judgement in found), None)

    @property
    def depth(self) -> float:
        """The least depth among the targets that are ranges."""
        return min((r.depth for r in self.readings if r.target.is_range), default=math.inf)

    @property
    def out_of_range(self) -> bool:
        return self.depth < -1

    @property
    def order(self) -> tuple[bool, float, float]:
        """A key that sorts the best first. Staying within ranges comes before nearing values."""
        return self.out_of_range, float(self.miss.value.max()), -self.depth

    def behind(self, leader: "Standing", level: float) -> bool:
        """Whether this is worse than `leader`, with a chance of `level` of being wrong."""
        if self.out_of_range != leader.out_of_range:
            return self.out_of_range
        difference = self.miss.max_minus(leader.miss)
        return bool(difference.value[0] > 0 and difference.p_value[0] < level)

    def games_to_decide(self, reading: TargetReading) -> int | None:
        """About how many games would decide an undecided reading, if its figure is the true one."""
        if reading.judgement != "undecided" or abs(reading.depth) < 1e-3:
            return None
        # With half as many, the interval would end at the edge, and decide every other time.
        fit_share = float(np.nan_to_num(self.miss.fit_share).max())
        games = self.games * growth_needed(2 / reading.depth**2, fit_share, self.deals)
        return math.ceil(games) if games < math.inf else None


def standings(
    run: RunFolder, variants: Iterable[int], targets: Sequence[Target]
) -> Iterator[tuple[int, Standing]]:
    """Judge these variants, except where the bots were beaten or some target has no figure."""
    runs, metrics = Runs([run]), list(dict.fromkeys(target.metric for target in targets))
    sound = [variant for variant in variants if not runs.entries[variant].beaten_by]
    for variant, lineups in measure_variants(runs, sound, metrics, skill_ranking(runs, metrics)):
        if standing := evaluate_targets(lineups, targets):
            yield variant, standing


def evaluate_targets(lineups: Sequence[LineupSums], targets: Sequence[Target]) -> Standing | None:
    """The standing of the variant with these lineups, or None if some target has no figure."""
    measured = [(lineup, lineup.figures()) for lineup in lineups]
    readings, total = [], None
    for target in targets:
        found = ((lineup, figures.get(target.metric.name)) for lineup, figures in measured)
        relevant = [
            (lineup, own) for lineup, own in found if own and target.key in (None, *own.keys)
        ]
        # Strength masks everything else, so self-play decides wherever it gives the metric.
        relevant = [pair for pair in relevant if pair[0].self_play] or relevant
        estimates = [_targeted(target, figures) for _, figures in relevant]
        if not relevant or not all(len(estimate.value) for estimate in estimates):
            return None
        readings.append(_reading(target, relevant))
        miss = _largest([miss for estimate in estimates for miss in _misses(target, estimate)])
        total = miss if total is None else _sum_of_maxima(total, miss)
    assert total is not None
    games = sum(lineup.games + lineup.forfeits for lineup in lineups)
    return Standing(readings, games, max(lineup.deals for lineup in lineups), total)


def _targeted(target: Target, figures: Figures) -> Estimate:
    """The figures for the keys that the target is about, without those that are NaN."""
    counted = ~np.isnan(figures.estimate.value)
    if target.key is not None:
        counted &= [key == target.key for key in figures.keys]
    return figures.estimate[counted]


def _reading(target: Target, relevant: Sequence[tuple[LineupSums, Figures]]) -> TargetReading:
    rows = [
        TargetReading(
            target, lineup.lineup, key, value, low, high, _depth(target, value, low, high)
        )
        for lineup, figures in relevant
        for key, value, low, high in zip(
            figures.keys, *np.array(figures.interval()).tolist(), strict=True
        )
        if not np.isnan(value) and target.key in (None, key)
    ]
    if target.direction:
        return min(rows, key=lambda row: target.direction * row.value)
    worst = max(rows, key=lambda row: (row.miss, -row.depth))
    return worst._replace(depth=min(row.depth for row in rows))


def _depth(target: Target, value: float, low: float, high: float) -> float:
    """The distance from the target's nearer edge, in margins of error; negative outside."""
    if math.isnan(low + high):
        return 0
    floor, ceiling = target.low - target.tolerance, target.high + target.tolerance
    kind, down, up = target.metric.kind, value - low, high - value
    # Each edge's distance and the margin of error towards it. An edge that no figure of this
    # kind can cross, such as 0 for a share, is left out.
    edges = []
    if kind == "signed" or floor > 0:
        edges.append((value - floor, down if value >= floor else up))
    if kind in ("signed", "amount") or ceiling < 1:
        edges.append((ceiling - value, up if value <= ceiling else down))
    depths = (
        distance / margin if margin > 0 else math.copysign(math.inf, distance)
        for distance, margin in edges
    )
    return min(depths, default=math.inf)


def _misses(target: Target, own: Estimate) -> list[Estimate]:
    """Return figures of which the largest is the distance by which the target is missed."""

    def beyond(some: Estimate, edge: float, sign: int) -> Estimate:
        factor = sign / target.scale
        return replace(
            some, value=(some.value - edge) * factor, deviations=some.deviations * factor
        )

    is_gap = target.metric.kind == "gap"
    # A gap is the largest of its figures, so only that one can be too low.
    least = own[[own.value.argmax()]] if is_gap else own
    if target.direction:
        return [beyond(least if target.direction > 0 else own, 0, -target.direction)]
    misses = [beyond(own, target.high, 1)]
    if not is_gap or target.low > 0:
        misses.append(beyond(least, target.low, -1))
    if target.is_range:
        misses.append(beyond(own[:1], 0, 0))  # a constant 0: anywhere inside is equally good
    return misses


def _largest(estimates: Sequence[Estimate]) -> Estimate:
    """One estimate with the largest figures of all of these."""
    joined = Estimate(
        np.concatenate([estimate.value for estimate in estimates]),
        np.hstack([estimate.deviations for estimate in estimates]),
        min(estimate.groups for estimate in estimates),
        estimates[0].fit_rows,
        min((estimate.fits for estimate in estimates if estimate.fits), default=0),
    )
    return joined[np.argsort(-joined.value, kind="stable")[:_MAX_CONTENDERS]]


def _sum_of_maxima(one: Estimate, other: Estimate) -> Estimate:
    """Add two misses. The sum of two maxima is the maximum of all the sums of a pair."""
    return _largest(
        [
            replace(
                one if one.fits else other,
                value=one.value + value,
                deviations=one.deviations + other.deviations[:, [n]],
            )
            for n, value in enumerate(other.value)
        ]
    )
