from simulator.game.replays import Positions as Positions  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.game.replays import CompleteGames as WholeGames  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.game.replays import positions_in as positions_in  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
