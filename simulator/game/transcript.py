from simulator.game.recorded import Transcript as Transcript  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
