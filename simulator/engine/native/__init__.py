"""The small dialect in which the kernels are written. Nothing here knows the game."""
