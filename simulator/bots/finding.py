from simulator.bots.find.targets import built_in_bots as built_in_bots  # noqa: F401, RUF100  # MOVED
from simulator.bots.find.targets import find_source as find_source  # noqa: F401, RUF100  # MOVED
from simulator.bots.find.targets import installed_bots as installed_bots  # noqa: F401, RUF100  # MOVED
