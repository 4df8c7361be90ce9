"""Fitting the built-in bots' weights to one variant's rules, by self-play."""
