from simulator.records.folder import map_ahead as ahead  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
