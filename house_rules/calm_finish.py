"""No stacking on the game's last `turns` turns."""


def allowed(table, move, turns=1):
    return not move.stacked or table.turn < table.turns - turns
