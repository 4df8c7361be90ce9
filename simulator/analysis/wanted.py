from simulator.analysis.metric_selection import MetricSelection as Wanted  # noqa: F401, I001  # fmt: skip  # MOVED
from simulator.analysis.metric_selection import stored_metrics as known_metrics  # noqa: F401  # fmt: skip  # MOVED
from simulator.analysis.metric_selection import select_metrics as wanted_metrics  # noqa: F401  # fmt: skip  # MOVED
