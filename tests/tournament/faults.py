"""A run that is disturbed again and again at seeded random moments, and resumed each time."""

import contextlib
import itertools
import os
import random
import signal
import time
from collections import Counter

from tests.commands import assert_same_rows, manifest, parts, play, rows
from tests.tournament.namespaces import PATIENCE, SCHOKOLY, Machine, wait_for

CONFIG = """
seed = 7
bots = ["random", "greedy", "./slow_bot.py"]
schedule = "gauntlet"
[sweep]
"rules.players" = [3]
"""
#: Until `hurry` exists, no attempt can finish, however fast the machine.
SLOW_BOT = """
import os, time
def choose(view, moves, rng):
    if view.turn < 2 and not os.path.exists(os.environ.get("HURRY", "/")):
        time.sleep(0.02)
    return rng.choice(moves)
"""
GAMES_PER_FAULT = 400

#: After these the command must go on by itself. The values name the processes that are killed.
SURVIVABLE = {"worker": "ray::schokoly", "raylet": "raylet/raylet", "relay": "workers.relay"}
FATAL = (
    "SIGKILL",
    "SIGKILL at the start",
    "SIGKILL without Ray",
    "SIGTERM",
    "SIGINT",
    "SIGKILL of all",
)


def disturb(folder, faults, seed):
    """Inflict these faults in turn, finish the run, and compare it with an undisturbed one.

    Returns the longest time that the command took to stop for SIGTERM or SIGINT.
    """
    (folder / "config.toml").write_text(CONFIG)
    (folder / "slow_bot.py").write_text(SLOW_BOT)
    options = [folder / "config.toml", "--games", GAMES_PER_FAULT * len(faults)]
    play(folder / "undisturbed", *options, command="sweep")
    with Machine() as machine:
        machine.environment["HURRY"] = str(folder / "hurry")
        run = _DisturbedRun(machine, folder / "run", options, random.Random(seed))
        for fault in faults:
            run.inflict(fault)
        (folder / "hurry").touch()
        run.finish()
        wait_for(lambda: not machine.processes(), "every process to end")
        assert not list(machine.temporary.glob("schokoly-ray-*"))
    assert manifest(folder / "run")["status"] == "complete"
    assert_same_rows(folder / "run", folder / "undisturbed")
    return run.slowest_stop


def shuffled_faults(count, seed):
    """Return `count` faults, with each kind about equally often."""
    faults = list(itertools.islice(itertools.cycle([*SURVIVABLE, *FATAL]), count))
    random.Random(seed).shuffle(faults)
    return faults


class _DisturbedRun:
    def __init__(self, machine, path, options, rng):
        self.machine, self.path, self.options, self.rng = machine, path, options, rng
        self.driver = None
        self.slowest_stop = 0.0

    def inflict(self, fault):
        if fault in ("SIGKILL at the start", "SIGKILL without Ray"):
            self._stop(signal.SIGKILL)
        self._start(0 if fault == "SIGKILL without Ray" else self.rng.randint(1, 2))
        if fault == "SIGKILL at the start":
            time.sleep(self.rng.uniform(0, 5))
        else:
            self._await_a_part()
            time.sleep(self.rng.uniform(0, 0.7))
        if fault in SURVIVABLE:
            victims = wait_for(lambda: self.machine.processes(SURVIVABLE[fault]), fault)
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.rng.choice(victims), signal.SIGKILL)
            self._await_a_part()
        elif fault == "SIGKILL of all":
            self.machine.kill()
            self._stop(signal.SIGKILL)
        else:
            self._stop(signal.Signals[fault.split()[0]])
        self._check_what_a_reader_sees()

    def finish(self):
        self._start(2)
        _, err = self.driver.communicate(timeout=PATIENCE)
        assert self.driver.returncode == 0, err

    def _start(self, workers):
        if self.driver is None:
            words = ["--resume"] if (self.path / "run.json").exists() else self.options
            self.driver = self.machine.start(
                *SCHOKOLY, "sweep", *words, "--out", self.path, "--workers", workers
            )

    def _stop(self, number):
        if self.driver is None:
            return
        sent = time.monotonic()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.driver.pid, number)  # the whole group, as a terminal does
        _, err = self.driver.communicate(timeout=PATIENCE)
        if number != signal.SIGKILL:
            self.slowest_stop = max(self.slowest_stop, time.monotonic() - sent)
            assert self.driver.returncode == 130, err
            assert f"schokoly sweep --resume --out {self.path}" in err
            assert manifest(self.path)["status"] == "interrupted"
        self.driver = None
        wait_for(lambda: not self.machine.processes(), "every process to end", 20)

    def _await_a_part(self):
        def committed():
            assert self.driver.poll() is None, self.driver.communicate()[1]
            return set(parts(self.path, "scores"))

        before = committed()
        wait_for(lambda: committed() - before, "another part")

    def _check_what_a_reader_sees(self):
        if (self.path / "run.json").exists():
            scores = rows(self.path, "scores")
            turns = Counter(rows(self.path, "moves")["game_id"])
            assert scores.select("game_id", "seat").is_unique().all()
            assert {turns[game_id] for game_id in scores["game_id"]} <= {48}
