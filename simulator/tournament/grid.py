"""The points of a config's grid that meet its `require`: counted, listed, or drawn at random.

A grid may have billions of points, so it is held as a decision diagram, with a layer for each axis.
Beginnings of points share a node if no condition can tell them apart: all decks so far that have
the same counts are one node. A point is a path through the layers.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from simulator.config.model import MAX_VARIANTS
from simulator.config.variants import Point, SpecMaker
from simulator.errors import BadInputError
from simulator.tournament.conditions import Condition, Counts, counts_by_step
from simulator.words import listed

Floats = NDArray[np.float64]

#: The most nodes times steps in one layer, which bounds the time and the memory.
_MAX_EDGES = 6_000_000


class _Layer(NamedTuple):
    axis: int
    #: [node, step]: the node of the next layer that it leads to, or -1 if it breaks a condition.
    edges: NDArray[np.int32]


class Grid:
    """Creating it raises BadInputError for a bad condition, and if no point meets them all."""

    def __init__(self, maker: SpecMaker) -> None:
        if maker.config.require:
            maker.house_rules()  # a mistake in one must not pass for a condition that is not met
        conditions = [Condition(text, maker) for text in maker.config.require]
        self.shape = [len(steps) for steps in maker.axes]
        self._layers = _diagram(maker, conditions) if self.shape else []
        if self.shape and not self._layers:
            raise _unmet_error(maker, conditions)
        counts = np.ones(1)
        for layer in reversed(self._layers):
            counts = np.minimum(np.append(counts, 0)[layer.edges].sum(axis=1), 1e300)
        #: The number of points. It is rounded if it has more than 15 digits.
        self.size = int(counts[0]) if self.shape else 0

    def points(self) -> list[Point]:
        """List every point, with the last axis changing fastest."""
        nodes, points = np.zeros(1, np.int32), np.zeros((1, len(self.shape)), np.int32)
        for axis, edges in self._layers:
            paths, steps = np.nonzero(edges[nodes] >= 0)
            nodes, points = edges[nodes[paths], steps], points[paths]
            points[:, axis] = steps
        return sorted(map(tuple, points.tolist())) if self.shape else []

    def shuffled(self, rng: np.random.Generator) -> Iterator[Point]:
        """Yield every point in random order, or from a large grid as many as a sweep may have."""
        if self.size <= MAX_VARIANTS:
            points = self.points()
            return (points[number] for number in rng.permutation(len(points)))
        return self.draw([np.ones(length) for length in self.shape], MAX_VARIANTS, rng)

    def draw(
        self, weights: Sequence[Floats], count: int, rng: np.random.Generator
    ) -> Iterator[Point]:
        """Yield points, each with a chance in proportion to the product of its steps' weights."""
        onward = [np.array([1.0, 0.0])]  # by layer and node: the weight of all paths from there
        for axis, edges in reversed(self._layers):
            sums = (onward[0][edges] * weights[axis]).sum(axis=1)
            onward.insert(0, np.append(np.maximum(sums / sums.max(), 1e-150), 0))
        for _ in range(count):
            node, point = 0, [0] * len(self.shape)
            for (axis, edges), after in zip(self._layers, onward[1:], strict=True):
                ends = np.cumsum(after[edges[node]] * weights[axis])
                point[axis] = int(ends.searchsorted(rng.random() * ends[-1], "right"))
                node = edges[node, point[axis]]
            yield tuple(point)


def _diagram(maker: SpecMaker, conditions: Sequence[Condition]) -> list[_Layer]:
    """Build the layers, or none if no point meets the conditions.

    A node keeps only the counts and steps that some condition has yet to judge. Each is judged as
    soon as all that it depends on is chosen.
    """
    fixed, added = counts_by_step(maker)
    waiting = {
        condition: condition.axes
        | {axis for axis, adds in enumerate(added) for c in condition.counts if adds[c].any()}
        for condition in conditions
    }
    in_turn = (axis for axes in sorted(waiting.values(), key=len) for axis in sorted(axes))
    order = list(dict.fromkeys([*in_turn, *range(len(maker.axes))]))
    allowed = _allowed_counts(conditions, fixed, added)
    nodes = pl.DataFrame([fixed | {"node": 0}]).cast(pl.Int32)  # "node" keeps a bare node a row
    layers = []
    for position, axis in enumerate(order, 1):
        length, rest = len(maker.axes[axis]), order[position:]
        if len(nodes) * length > _MAX_EDGES:
            raise BadInputError(
                f"require: the grid has too many cases to judge {_quoted(waiting)}; name fewer "
                "keys in one condition, use fewer steps, or bound the deck, as in tiles <= 60"
            )
        steps = np.tile(np.arange(length, dtype=np.int32), len(nodes))
        counts = [name for name in fixed if name in nodes.columns]
        paths = nodes[np.repeat(np.arange(len(nodes)), length)].with_columns(
            pl.Series(str(axis), steps), *(pl.col(c) + added[axis][c][steps] for c in counts)
        )
        is_open = np.ones(len(paths), bool)
        for name in allowed.keys() & counts:
            least, most = _reach(name, [added[later] for later in rest])
            low, high = allowed[name]
            is_open &= paths[name].is_between(low - most, high - least).to_numpy()
        for condition in [each for each, axes in waiting.items() if axes.isdisjoint(rest)]:
            is_open[is_open] = condition.met_at(paths.filter(is_open))
            del waiting[condition]
        if not is_open.any():
            return []
        needed = {name for each in waiting for name in (*each.counts, *map(str, each.axes))}
        kept = paths.select(*sorted(needed & {*paths.columns}), "node").filter(is_open)
        nodes = kept.unique(maintain_order=True)
        numbers = kept.join(nodes.with_row_index(), kept.columns, maintain_order="left")["index"]
        edges = np.full(len(paths), -1, np.int32)
        edges[is_open] = numbers
        layers.append(_Layer(axis, edges.reshape(-1, length)))
    return _without_dead_ends(layers)


def _allowed_counts(
    conditions: Sequence[Condition], fixed: dict[str, int], added: Sequence[Counts]
) -> dict[str, tuple[int, int]]:
    """Return the range to which a condition on one count alone, such as `tiles = 48`, holds it."""
    ranges = {}
    for condition in conditions:
        if len(condition.counts) == 1 and not condition.axes:
            [name] = condition.counts
            least, most = _reach(name, added)
            values = fixed[name] + np.arange(least, most + 1)
            if len(met := values[condition.met_at(pl.DataFrame({name: values}))]):
                ranges[name] = met[0], met[-1]
    return ranges


def _reach(name: str, added: Sequence[Counts]) -> tuple[int, int]:
    """Return the least and the most that these axes can add to a count."""
    return sum(adds[name].min() for adds in added), sum(adds[name].max() for adds in added)


def _without_dead_ends(layers: Sequence[_Layer]) -> list[_Layer]:
    kept: list[_Layer] = []
    numbers = np.array([0, -1], np.int32)  # the new number of each node of the next layer
    for axis, old in reversed(layers):
        edges = numbers[old]
        is_live = (edges >= 0).any(axis=1)
        kept.insert(0, _Layer(axis, edges[is_live]))
        numbers = np.append(np.where(is_live, is_live.cumsum() - 1, -1), -1).astype(np.int32)
    return kept


def _unmet_error(maker: SpecMaker, conditions: Sequence[Condition]) -> BadInputError:
    for condition in conditions:
        with suppress(BadInputError):  # alone, it may have too many cases
            if not _diagram(maker, [condition]):
                return BadInputError(f"require: no variant of the grid meets {condition.text!r}")
    return BadInputError(f"require: no variant of the grid meets {_quoted(conditions)} together")


def _quoted(conditions: Iterable[Condition]) -> str:
    return listed(repr(condition.text) for condition in conditions)
