from simulator.authoring.bots import describe_bot as listed  # noqa: F401  # MOVED
