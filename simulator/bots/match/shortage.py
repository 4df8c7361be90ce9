from simulator.bots.match.faults import ReusedProgramError as WornOutError  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.bots.match.faults import is_resource_error as is_shortage  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
