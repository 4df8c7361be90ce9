"""One recorded game, told turn by turn: in the terminal, or as a page."""
