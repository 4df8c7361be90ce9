"""Fits the built-in bots' weights to one variant's rules, and examines the result.

`fitting` has the outline of the method. Only `known_fits` can be imported without the engine.
"""
