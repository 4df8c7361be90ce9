from simulator.report.replay.game import Replay as Story  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.report.replay.game import describe_ending as ending_of  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
