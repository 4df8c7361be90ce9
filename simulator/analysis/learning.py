from simulator.analysis.remarks import learning_result as learnt_cell  # noqa: F401, I001  # fmt: skip  # MOVED
from simulator.analysis.remarks import learning_remarks as on_learning  # noqa: F401  # fmt: skip  # MOVED
