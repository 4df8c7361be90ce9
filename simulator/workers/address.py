from simulator.workers.resources import cluster_for as cluster_for  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
