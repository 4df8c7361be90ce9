"""One recorded game, shown turn by turn in a terminal or on a page."""
