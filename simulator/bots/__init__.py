"""Bots: finding their files, copying them, loading them, seating them and supervising them."""
