from simulator.bots.make import as_recorded as as_recorded  # noqa: F401, RUF100  # MOVED
from simulator.bots.make import base_bots as plain_bots  # noqa: F401, RUF100  # MOVED
from simulator.bots.make import make_bots as make_bots  # noqa: F401, RUF100  # MOVED
from simulator.bots.make import with_parameters as with_parameters  # noqa: F401, RUF100  # MOVED
