from simulator.engine.kit.house_rules import RuleMove as RuleMove  # fmt: skip  # MOVED
from simulator.engine.kit.house_rules import RuleTable as RuleTable  # fmt: skip  # MOVED
