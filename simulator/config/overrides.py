from simulator.config.loading import ConfigSource as Source  # noqa: F401  # MOVED
from simulator.config.loading import Overrides as Overrides  # noqa: F401, RUF100  # MOVED
from simulator.config.loading import load_config as load_config  # noqa: F401, RUF100  # MOVED
