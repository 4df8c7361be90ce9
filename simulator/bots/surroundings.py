from simulator.bots.load.process_state import folder_and_environment as place  # noqa: F401, RUF100  # MOVED
