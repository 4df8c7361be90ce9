"""On the last `turns` turns, a side that is ahead may not stack."""


def allowed(table, move, turns=96):
    if not move.stacked or table.turn < table.turns - turns:
        return True
    rivals = [table.score(side, table.turn) for side in range(table.sides) if side != move.side]
    return table.score(move.side, table.turn) <= max(rivals)
