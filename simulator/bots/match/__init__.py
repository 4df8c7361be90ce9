"""Plays games between loaded bots in this process: compiled ones, Python ones and programs."""
