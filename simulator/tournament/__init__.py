"""From a config to a run's folder: bots, schedule, batches and workers."""
