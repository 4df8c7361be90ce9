"""Writing bots to disk, and playing them."""

import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np

import simulator
from simulator.api import Rules
from simulator.bots.load.jobs import DealtGames
from simulator.bots.supervise.client import play_supervised
from simulator.game.played import ENDS

FIRST = "def choose(view, moves, rng):\n    return moves[0]\n"


def write(folder, files):
    """Write files by relative path. Returns the path of the first, as text."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if type(content) is bytes else textwrap.dedent(content).encode())
    return str(folder / next(iter(files)))


def play(bots, games=2, players=2, move_seconds=None):
    """Play the first bot in seat 0 against the last, on deals 0, 1, ..."""
    rules, deals = Rules(players=players), np.arange(games)
    seatings = np.tile([0] + [len(bots) - 1] * (rules.sides - 1), (games, 1))
    return play_supervised(bots, DealtGames(rules, 1, deals, 0 * deals, seatings, move_seconds))


def run(*bots, games=1):
    """Play a small run through the public call, in a temporary folder."""
    return simulator.run(bots=bots, games=games, seed=1, workers=0, out=False, progress=False)


def ends(played, players=2):
    """Return how each game ended for seat 0."""
    return [ENDS[end] for end in played.seats.end[::players]]


def schokoly(*arguments, cwd, status=0, typed="", env=None):
    command = [sys.executable, "-P", "-m", "simulator", *map(str, arguments)]
    done = subprocess.run(
        command,
        cwd=cwd,
        input=typed,
        capture_output=True,
        text=True,
        timeout=600,
        env=os.environ | (env or {}),
    )
    assert done.returncode == status, done.stderr
    return done


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()
