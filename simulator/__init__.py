"""A tournament simulator for the tile-laying game Schokoly."""

__version__ = "0.1.0"
