from simulator.records.parquet import SCHEMAS as SCHEMAS  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
