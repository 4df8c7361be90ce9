from simulator.game.replays import replay_games as replay_games  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
