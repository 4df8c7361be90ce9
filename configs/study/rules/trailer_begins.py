"""Whoever is furthest behind begins each round."""


def starting_seat(table):
    trailer = table.seat_on(table.turn + 1)  # of two that are level, the earlier in the order
    for turn in range(table.turn + 2, table.turn + 1 + table.sides):
        seat = table.seat_on(turn)
        if table.score(table.side_of(seat), turn) < table.score(table.side_of(trailer), turn):
            trailer = seat
    return trailer
