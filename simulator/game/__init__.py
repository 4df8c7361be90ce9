"""The game in Python: rules, decks, games and views, which check their input for the engine."""
