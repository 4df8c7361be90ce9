"""A report's findings: the conclusions of `analysis.evidence`, put into sentences."""
