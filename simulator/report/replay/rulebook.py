from simulator.report.rules import rulebook as rulebook  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
