"""The game ends as soon as a side's areas are worth `target` points."""


def game_over(table, target=40):
    best = 0
    for side in range(table.sides):
        best = max(best, table.score(side, table.turn))
    return best >= target
