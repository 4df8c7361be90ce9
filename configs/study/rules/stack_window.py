"""Not a rule to print, but a probe: the first seat may stack only from turn `first` to `last`."""


def allowed(table, move, first=0, last=96):
    return not move.stacked or move.seat != 0 or first <= table.turn <= last
