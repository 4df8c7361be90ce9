"""Count after each side's last turn. Everybody keeps their best count."""


def points(table, side):
    best = 0
    for turn in range(table.turns - table.sides, table.turns):
        best = max(best, table.score(side, turn))
    return best - table.score(side, table.turn)
