"""The readable, checked face of the engine."""
