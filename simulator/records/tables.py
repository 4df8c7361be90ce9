from simulator.game.played import concatenate_games as joined  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.records.parquet import moves_table as moves_table  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
from simulator.records.parquet import scores_table as scores_table  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
