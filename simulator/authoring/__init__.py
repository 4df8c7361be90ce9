"""Tools for the authors of bots and house rules: starters, checks and debugging."""
