from simulator.bots.load.package import package_name as package_name  # noqa: F401, RUF100  # MOVED
