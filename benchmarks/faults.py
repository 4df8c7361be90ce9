"""The fault test at length: `python -m benchmarks.faults [FAULTS [SEED]]`. It needs namespaces."""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.tournament.faults import disturb, shuffled_faults


def main(count=54, seed=1):
    faults = shuffled_faults(count, seed)
    with tempfile.TemporaryDirectory() as folder:
        slowest_stop = disturb(Path(folder), faults, seed)
    kinds = ", ".join(f"{times} × {fault}" for fault, times in sorted(Counter(faults).items()))
    print(f"after {count} faults (goal 50) every row equals an undisturbed run's: {kinds}")
    print(f"the slowest stop for Ctrl-C or SIGTERM: {slowest_stop:.2f} s (goal 3 s)")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
