"""The pieces on the table must fit into a square of `size` cells a side."""


def allowed(table, move, size=16):
    width = max(table.right, move.x + 1) - min(table.left, move.x) + 1
    height = max(table.bottom, move.y + 1) - min(table.top, move.y) + 1
    return width <= size and height <= size
