"""Statistics from the records of runs: ratings, balance metrics and SQL. No game is played here."""
