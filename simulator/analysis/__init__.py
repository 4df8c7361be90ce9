"""Ratings, sequential tests and balance metrics: polars over records, no games played."""
