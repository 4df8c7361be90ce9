from simulator.engine.kit.house_rules import wrap_allowed as sifting  # noqa: F401  # fmt: skip  # MOVED
from simulator.engine.kit.house_rules import wrap_points as reckoning  # noqa: F401  # fmt: skip  # MOVED
