from simulator.bots.match.programs import Process as Process  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
