"""`schokoly play`: a local web server on which people play against bots or each other."""
