from simulator.analysis.intervals import Figures  # noqa: F401, I001  # fmt: skip  # MOVED
from simulator.analysis.intervals import Kind  # noqa: F401  # fmt: skip  # MOVED
