from simulator.learning.planning import should_learn as is_to_learn  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.learning.planning import relative_game_cost as work_for  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
