"""All that both plays and analyses: `run`, `sweep`, `compare` and `tune`."""
