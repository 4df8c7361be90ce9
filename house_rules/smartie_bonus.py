"""A side scores `points` for each smartie that it has left."""


def points(table, side, points=2):
    return points * table.side_smarties(side)
