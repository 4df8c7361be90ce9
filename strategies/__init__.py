"""The built-in bots, one a file, found by looking."""
