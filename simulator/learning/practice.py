from simulator.learning.self_play import play_game as play_game  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
