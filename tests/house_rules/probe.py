"""A house rule that reads everything a rule can see, so that any wrong value changes the game."""


def mixed(table, side):
    seat = table.seat_on(table.turn + 1)
    total = table.turn + 2 * table.turns + table.players * table.sides + 5 * table.neutral
    total += 3 * table.left + 5 * table.right + 7 * table.top + 11 * table.bottom
    total += table.side_of(seat) + 3 * table.smarties(seat) + 7 * table.side_smarties(side)
    total += table.seat_on(table.turn - 3) + table.colour(side) + 2 * table.colour(1)
    for back in range(-1, 3):
        total += (back + 2) * table.stacked(table.turn - back)
    for each in range(table.sides):
        for turn in (-1, 0, 1, table.turn - 2, table.turn - 1, table.turn, 1000):
            total += (each + turn % 5 + 1) * table.score(each, turn)
    for kind in range(4):
        total += (kind + 1) * table.area_count(kind)
        for rank in (0, 1, 2, 5, 33):
            total += (kind + rank) * table.area(kind, rank)
    for x in range(table.left - 1, table.right + 2):
        total += x * table.kind_at(x, table.top) + table.kind_at(x, 1) + table.kind_at(x, 1000)
    last = table.move(table.turn)
    for x, y in ((last.x, last.y), (last.x + 2, last.y + 1), (last.x - 1, last.y), (1, 1), (0, 99)):
        total += table.height_at(x, y) + 2 * table.turn_at(x, y) + 3 * table.smartie_at(x, y)
        total += 5 * table.rank_at(x, y)
    for move in (last, table.move(table.turn // 2)):
        total += move.seat + 2 * move.side + 3 * move.x + 5 * move.y + 7 * move.stacked
        total += move.pieces[0] + 2 * move.pieces[1] + 3 * move.pieces[2] + 5 * move.pieces[3]
    return total


def allowed(table, move):
    under = table.kind_at(move.x + 1, move.y) + table.colour(move.side) + table.area(1, 1)
    under += table.score(move.side, table.turn) + 2 * table.score(0, table.turn - 2)
    under += table.rank_at(move.x - 1, move.y) + table.move(table.turn - 1).pieces[2]
    face = move.pieces[0] + 2 * move.pieces[1] + 3 * move.pieces[2] + 5 * move.pieces[3]
    return (under + face + move.seat + move.x + 2 * move.y + move.stacked + table.turn) % 3 > 0


def points(table, side):
    return mixed(table, side) % 13 - 6


def smarties_gained(table, move):
    return (0, 0, 0, 0, 1, 1, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 90)[mixed(table, move.side) % 17]


def game_over(table):
    return mixed(table, 1) % 41 == 0
