"""Fits the built-in bots' weights to one variant's rules, by self-play, regression and SPSA.

`fitting` has the outline of the method. Only `planning` can be imported without loading the engine.
"""
