"""Limits that the engine shares with modules that must start quickly.

This module imports nothing, so importing it does not load Numba.
"""

MAX_TILES = 96
MAX_SMARTIES = 96  # of a seat, or of a shared pool
MAX_HOUSE_RULES = 30  # a column of the records has a bit for each
MAX_HOUSE_POINTS = 1000  # for one side, positive or negative
MAX_PARAMETERS = 16  # of a compiled bot, or of a house rule
#: The null value in a column of points or scores, which may be negative. Other columns use -1.
NO_SCORE = -(2**15)
