from simulator.bots.match.play import decide_once as decision_of  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.bots.match.play import transcript_columns as columns_of  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
