from simulator.bots.find.parameter_files import parameter_target as target_of  # noqa: F401, RUF100  # MOVED
