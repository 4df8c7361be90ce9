"""A house rule that chooses who begins by things that change with nearly every move."""


def starting_seat(table):
    last = table.move(table.turn)
    total = last.x + last.seat + table.area(last.pieces[0], 1) + table.smarties(last.seat)
    return (total + table.seat_on(table.turn + 2) + table.seat_on(table.turns + 1)) % table.players
