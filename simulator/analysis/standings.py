from simulator.analysis.targets import Judgement  # noqa: F401, I001  # fmt: skip  # MOVED
from simulator.analysis.targets import Standing  # noqa: F401  # fmt: skip  # MOVED
from simulator.analysis.targets import TargetReading  # noqa: F401  # fmt: skip  # MOVED
from simulator.analysis.targets import evaluate_targets as standing_of  # noqa: F401  # fmt: skip  # MOVED
