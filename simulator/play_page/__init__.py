"""`schokoly play`: people and bots at one table, in a browser."""
