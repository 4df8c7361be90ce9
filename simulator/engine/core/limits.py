"""Numbers that the engine shares with modules that must not import Numba."""

MOST_TILES = 96
MOST_HOUSE_RULES = 30  # a column of the records has a bit for each
MOST_HOUSE_POINTS = 1000  # for a side, either way
MOST_PARAMETERS = 16  # of a compiled bot, or of a house rule
#: Null in a column of points or scores, which a handicap can make negative. Elsewhere null is -1.
NO_SCORE = -(2**15)
