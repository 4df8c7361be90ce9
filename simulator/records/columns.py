from simulator.records.parquet import decode_rows as coded  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.records.rows import played_from_rows as as_played  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
