from simulator.authoring.bots import same_games as alike  # noqa: F401  # MOVED
