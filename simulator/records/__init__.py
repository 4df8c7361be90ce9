"""A run's folder: how it is laid out, read and written. Nothing here loads or plays a bot."""
