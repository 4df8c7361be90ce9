"""The rules of the game: tiles, the table, areas, placements, turns and scoring."""
