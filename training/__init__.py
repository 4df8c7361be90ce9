"""Scripts that fit the data that the built-in bots ship with."""
