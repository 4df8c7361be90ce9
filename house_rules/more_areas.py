"""A side also scores its second-largest area, and so on up to its `count` largest."""


def points(table, side, count=2):
    kind, total = table.colour(side), 0
    for rank in range(1, min(count, table.area_count(kind))):
        total += table.area(kind, rank)
    return total
