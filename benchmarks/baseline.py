"""The yardstick: baseline.c, built for this machine."""

import json
import subprocess
import tempfile
from functools import cache
from pathlib import Path


@cache
def _built() -> tempfile.TemporaryDirectory:
    folder = tempfile.TemporaryDirectory(prefix="schokoly-baseline-")
    source = Path(__file__).with_name("baseline.c")
    program = Path(folder.name, "baseline")
    subprocess.run(["cc", "-O3", "-march=native", "-o", program, source], check=True)
    return folder


def rate(bot: str, other: str, games: int) -> float:
    """Games a second of CPU time, on one core."""
    command = [Path(_built().name, "baseline"), str(games), bot, other]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)[
        "games_per_second"
    ]
