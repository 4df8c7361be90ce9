from simulator.authoring.starters import write_starter  # noqa: F401  # MOVED
