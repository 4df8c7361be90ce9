"""The schema of the records, and a run's folder."""
