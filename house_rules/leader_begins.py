"""The leader begins each of the last `rounds` rounds, so that someone else has the last word."""


def starting_seat(table, rounds=48):
    first = table.seat_on(table.turn + 1)
    if table.turns - 1 - table.turn > rounds * table.players:
        return first
    leader = first  # of two that are level, the earlier in the order
    for turn in range(table.turn + 2, table.turn + 1 + table.sides):
        seat = table.seat_on(turn)
        if table.score(table.side_of(seat), turn) > table.score(table.side_of(leader), turn):
            leader = seat
    return leader
