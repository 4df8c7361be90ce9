"""Turns a config as people write it into checked, plain data. Nothing here loads a bot.

`loading` merges the sources that `reading` parses into a `model.Config`, with the help of `keys`
and `values`. `variants` expands a `Config` into the variants that it plays.
"""
