from simulator.bots.bot import LocalBot as UnpackedBot  # noqa: F401, RUF100  # MOVED
from simulator.bots.load.jobs import DealtGames as DealtGames  # noqa: F401, RUF100  # MOVED
from simulator.bots.load.jobs import play as play  # noqa: F401, RUF100  # MOVED
from simulator.bots.load.jobs import prepare as prepare  # noqa: F401, RUF100  # MOVED
