"""A stack earns a point for every `per` turns that are still to come."""


def points(table, side, per=4):
    total = 0
    for turn in range(table.turn + 1):
        if table.stacked(turn) and table.side_of(table.seat_on(turn)) == side:
            total += (table.turns - 1 - turn) // per
    return total
