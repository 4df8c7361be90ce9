"""A seat may not stack if it stacked on any of its own last `turns` turns."""


def allowed(table, move, turns=1):
    turn = table.turn
    while move.stacked and turns > 0 and turn > 0:
        turn -= 1
        if table.seat_on(turn) == move.seat:
            if table.stacked(turn):
                return False
            turns -= 1
    return True
