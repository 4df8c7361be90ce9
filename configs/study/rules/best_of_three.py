"""Count after each of the last three tiles. Everybody keeps their best count."""


def points(table, side):
    counts = [table.score(side, table.turns - back) for back in (1, 2, 3)]
    return max(counts) - table.score(side, table.turn)
