from simulator.analysis.runs import query_runs as answer  # noqa: F401, I001  # fmt: skip  # MOVED
from simulator.analysis.tables import TABLES  # noqa: F401  # fmt: skip  # MOVED
from simulator.analysis.tables import tables_in  # noqa: F401  # fmt: skip  # MOVED
