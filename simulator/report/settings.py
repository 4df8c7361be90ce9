from simulator.report.rules import rule_settings as rule_settings  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
