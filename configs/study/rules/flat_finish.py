"""Each side's last tile is laid flat. Everybody scores after each of those, and adds it all up."""


def allowed(table, move):
    return not move.stacked or table.turn < table.turns - table.sides


def points(table, side):
    total = 0
    for turn in range(table.turns - table.sides, min(table.turn + 1, table.turns - 1)):
        total += table.score(side, turn)
    return total
