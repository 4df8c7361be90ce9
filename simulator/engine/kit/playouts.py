from simulator.engine.kit.guests import play_worlds as play_worlds  # fmt: skip  # MOVED
