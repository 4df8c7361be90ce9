from simulator.learning.planning import from_cache as from_cache  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.learning.planning import save_in_cache as save_in_cache  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
