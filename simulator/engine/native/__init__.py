"""The extensions of Numba in which the engine is written. Nothing here knows the game.

To write a kernel you need `compiler`, `structs`, `lanes`, `primitives` and `checks`. The other
modules call, cache and speed up compiled code. `plain`, `rewriting` and `arithmetic` compile house
rules.
"""
