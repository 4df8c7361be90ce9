from simulator.bots.load.imports import Notify as Notify  # noqa: F401, RUF100  # MOVED
from simulator.bots.load.imports import first_import as first_import  # noqa: F401, RUF100  # MOVED
