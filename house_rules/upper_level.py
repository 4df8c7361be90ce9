"""The upper level counts double: each piece of your colour there scores `extra` more."""


def points(table, side, extra=1):
    pieces = 0
    for turn in range(table.turn + 1):
        if table.stacked(turn):
            pieces += table.move(turn).pieces.count(table.colour(side))
    return extra * pieces
