"""The game ends as soon as a side's areas are worth `target` points."""


def game_over(table, target=30):
    for side in range(table.sides):
        if table.score(side, table.turn) >= target:
            return True
    return False
