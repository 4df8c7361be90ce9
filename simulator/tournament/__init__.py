"""From a config to a run's folder: planning, playing, resuming and verifying a run."""
