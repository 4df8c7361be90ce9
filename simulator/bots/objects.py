from simulator.bots.find.objects import from_object as from_object  # noqa: F401, RUF100  # MOVED
