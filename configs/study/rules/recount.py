"""Everybody scores `counts` more times before the end, `apart` turns apart, and adds them up."""


def points(table, side, counts=1, apart=1):
    total = 0
    for count in range(1, counts + 1):
        turn = table.turns - 1 - count * apart
        total += table.score(side, turn) if turn <= table.turn else 0
    return total
