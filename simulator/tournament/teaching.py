from simulator.tournament.learning import run_fits as learn_all  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
