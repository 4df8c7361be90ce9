from simulator.config.keys import HOUSE_RULE_PREFIX as PREFIX  # noqa: F401  # MOVED
from simulator.config.variants import RuleFinder as RuleFinder  # noqa: F401, RUF100  # MOVED
from simulator.config.variants import build_rules as rules_with  # noqa: F401  # MOVED
