"""The part of a survey that only `neutral_contacts = "pieces"` needs."""

from simulator.engine.areas import kind_at, piece_at
from simulator.engine.grid import ACROSS, CORNER, STEP
from simulator.engine.native.compiler import kernel
from simulator.engine.native.primitives import lowest_bit
from simulator.engine.native.structs import clear
from simulator.engine.sites import Site
from simulator.engine.state import PIECES, Table


@kernel
def find_borders(site: Site, table: Table, spot: int) -> None:
    """Where contacts are pieces, one piece may touch several areas that a tile then joins."""
    neutral, reach, queue = table.now.colour[2], site.edges_of, site.queue.cells
    listed = PIECES  # the pieces beside the neutral areas fill the queue from its far end
    for index in range(site.around[neutral].found):
        near = site.around[neutral].neighbours[index]
        if near.edges == 0:
            continue
        site.stamp += 1
        for corner in range(4):
            site.seen[piece_at(table, spot + CORNER[corner])] = site.stamp
        queue[0] = spot + ACROSS[lowest_bit(near.edges)]
        site.seen[0] = site.seen[piece_at(table, queue[0])] = site.stamp
        done, size, pull = 0, 1, 0
        while done < size:
            cell = queue[done]
            done += 1
            for step in range(4):
                beside = cell + STEP[step]
                piece, kind = piece_at(table, beside), kind_at(table, beside)
                fresh = int(site.seen[piece] != site.stamp)
                borders = fresh & (kind != neutral)
                site.seen[piece] = site.stamp
                queue[size], queue[listed - 1] = beside, piece
                size += fresh - borders
                listed -= borders & (reach[piece] == 0)
                reach[piece] |= near.corners * borders
                pull += table.now.sign[kind] * borders
        near.pull, near.edges = pull, near.corners
    for edge in range(8):
        piece = piece_at(table, spot + ACROSS[edge])
        queue[listed - 1] = piece
        listed -= reach[piece] == 0
        reach[piece] |= 1 << edge % 4
    clear(site.border)
    site.borders = 0
    for i in range(listed, PIECES):
        piece = queue[i]
        sign = table.now.sign[table.kind[piece]]
        site.border[reach[piece]] += sign
        site.borders |= int(sign != 0) << reach[piece]
        reach[piece] = 0
