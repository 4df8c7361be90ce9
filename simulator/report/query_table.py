from simulator.report.query import print_query as print_query  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
