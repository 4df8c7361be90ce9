from simulator.analysis.remarks import metrics_needed as metrics_for  # noqa: F401, I001  # fmt: skip  # MOVED
from simulator.analysis.remarks import few_deals_remarks as on_few_deals  # noqa: F401  # fmt: skip  # MOVED
from simulator.analysis.remarks import unused_rule_remarks as on_idle_rules  # noqa: F401  # fmt: skip  # MOVED
from simulator.analysis.remarks import forfeit_remarks as on_forfeits  # noqa: F401  # fmt: skip  # MOVED
