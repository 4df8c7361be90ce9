from simulator.report.results import notebook_summary as summary_of  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
