"""The vector code that tries placements without making them."""
