from simulator.engine.kit.replays import LABELS as LABELS  # fmt: skip  # MOVED
from simulator.engine.kit.replays import WriteCursor as Bookmark  # noqa: F401  # fmt: skip  # MOVED
from simulator.engine.kit.replays import write_positions as write_positions  # fmt: skip  # MOVED
