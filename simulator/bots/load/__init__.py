"""Importing bots into this process and running them, each kept apart from the others."""
