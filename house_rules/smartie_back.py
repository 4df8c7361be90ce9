"""A lay that raises your score by `points` or more earns a smartie."""


def smarties_gained(table, move, points=8):
    if move.stacked or table.turn < 2:
        return 0
    gain = table.score(move.side, table.turn) - table.score(move.side, table.turn - 1)
    return 1 if gain >= points else 0
