from simulator.workers.resources import usable_cores as usable_cores  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
