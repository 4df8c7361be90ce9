"""Seat bots at a table, and play games into columns."""
