"""Numbers that the engine shares with modules that must not import Numba."""

MOST_TILES = 96
#: Null in a column of points or scores, which a handicap can make negative. Elsewhere null is -1.
NO_SCORE = -(2**15)
