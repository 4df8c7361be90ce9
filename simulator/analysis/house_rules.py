from simulator.analysis.remarks import house_rule_entry as described  # noqa: F401  # fmt: skip  # MOVED
from simulator.analysis.remarks import house_rule_remarks as on_house_rules  # noqa: F401  # fmt: skip  # MOVED
