from simulator.bots.match.loaded import Playouts as Playouts  # noqa: F401, E501, I001, RUF100  # fmt: skip  # MOVED
