from simulator.report.results import print_balance as print_balance  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.report.wording import table_places as places  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
