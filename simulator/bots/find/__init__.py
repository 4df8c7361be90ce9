"""Finding the files that make up a bot, given its name, its path or a Python object."""
