from simulator.bots.load_bot import load_bot as load_bot  # noqa: F401, RUF100  # MOVED
