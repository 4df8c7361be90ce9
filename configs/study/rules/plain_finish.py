"""The last tile is laid, and may not touch a neutral piece."""

BESIDE = ((-1, 0), (-1, 1), (2, 0), (2, 1), (0, -1), (1, -1), (0, 2), (1, 2))


def allowed(table, move):
    if table.turn < table.turns - 1:
        return True
    near = [table.kind_at(move.x + x, move.y + y) for x, y in BESIDE]
    return not move.stacked and (table.neutral == 0 or table.neutral not in near)
