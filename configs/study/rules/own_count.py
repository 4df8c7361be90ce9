"""Each side counts its points right after its own last turn, and keeps them."""


def points(table, side):
    last = table.turns - 1
    while table.side_of(table.seat_on(last)) != side:
        last -= 1
    return table.score(side, last) - table.score(side, table.turn)
