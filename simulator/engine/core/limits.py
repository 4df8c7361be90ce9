"""Numbers that the engine shares with modules that must not import Numba."""

MAX_TILES = 96
MAX_HOUSE_RULES = 30  # a column of the records has a bit for each
MAX_HOUSE_POINTS = 1000  # for a side, either way
MAX_PARAMETERS = 16  # of a compiled bot, or of a house rule
#: Null in a column of points or scores, which a handicap can make negative. Elsewhere null is -1.
NO_SCORE = -(2**15)
