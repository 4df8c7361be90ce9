"""The rules: tiles, table, areas, placements, turns and scoring."""
