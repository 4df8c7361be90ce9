"""Each kind's areas in the order of their sizes.

A kind's row is one number above any size, the sizes from the largest down, and then zeros. Reading
it one place to the left or right moves 32 sizes at once.
"""

from simulator.engine.core.areas import labels_of
from simulator.engine.core.state import PIECES, RANKS, Ranking, Table
from simulator.engine.native.compiler import inline, kernel
from simulator.engine.native.lanes import WIDTH, bits_of, load, maximum, minimum, store, where
from simulator.engine.native.primitives import lowest_bit
from simulator.engine.native.structs import clear

_MAX_AREAS = RANKS - WIDTH - 2


@inline
def add_area(ranking: Ranking, kind: int, size: int) -> None:
    row, count = RANKS * (kind - 1), min(ranking.count[kind], _MAX_AREAS)
    for at in range(row + count // WIDTH * WIDTH, row - 1, -WIDTH):
        larger = load(ranking.sizes, at)
        store(ranking.sizes, at + 1, maximum(load(ranking.sizes, at + 1), minimum(larger, size)))
    ranking.count[kind] = count + 1


@inline
def remove_area(ranking: Ranking, kind: int, size: int) -> None:
    row, count = RANKS * (kind - 1) + 1, ranking.count[kind]
    for at in range(row, row + count, WIDTH):
        sizes = load(ranking.sizes, at)
        store(ranking.sizes, at, where(sizes > size, sizes, load(ranking.sizes, at + 1)))
    ranking.count[kind] = max(count - 1, 0)


@inline
def restore_kind(target: Ranking, source: Ranking, kind: int) -> None:
    row = RANKS * (kind - 1)
    target.sizes[row] = PIECES
    for at in range(row + 1, row + 1 + max(target.count[kind], source.count[kind]), WIDTH):
        store(target.sizes, at, load(source.sizes, at))
    target.count[kind] = source.count[kind]


@kernel
def rank_areas(table: Table) -> None:
    clear(table.ranking)
    for kind in range(1, 4):
        table.ranking.sizes[RANKS * (kind - 1)] = PIECES
        first, end = labels_of(table, kind)
        for start in range(first, end, WIDTH):
            areas = bits_of(load(table.size, start) > 0)
            while areas:
                add_area(table.ranking, kind, table.size[start + lowest_bit(areas)])
                areas &= areas - 1
