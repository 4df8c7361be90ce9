"""Everybody scores before the last tile, and twice after it."""


def points(table, side):
    last = table.turns - 1
    before = table.score(side, last - 1) if table.turn >= last - 1 else 0
    return before + (table.score(side, last) if table.turn == last else 0)
