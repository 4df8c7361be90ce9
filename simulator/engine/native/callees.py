from simulator.engine.native.calls import KernelNamespace as Callee  # noqa: F401  # fmt: skip  # MOVED
