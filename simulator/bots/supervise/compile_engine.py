"""A process that fills the cache with the engine's entries, the most needed first."""

from simulator.engine.kit import batch, entries, guests


def main() -> None:
    with_guests = guests.ask_guest, guests.evaluate_placements, guests.play_worlds
    for function in (batch.play_batch, *entries.ALL, *with_guests):
        function.load()
