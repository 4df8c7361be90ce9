"""The game engine: compiled kernels that play the game and preview its moves.

There are four packages, and each imports only those listed after it:

    kit/      what the rest of the program calls: the game loop, and the functions for bots
    preview/  what a placement would do, worked out without making it
    core/     the rules: tiles, the table, turns and scoring
    native/   the extensions of Numba in which the other three are written

To learn the engine, read `core/tiles.py`, `core/grid.py` and `core/state.py`, which define its
terms and its data, and then `core/turns.py`, which plays a game.

Hot loops avoid branches that a CPU cannot predict. So a kernel may multiply by a condition, use `&`
for `and`, or write an item to a list and only then decide whether to count it.

The memory layout of every structure is private, and may change in any release.
"""
