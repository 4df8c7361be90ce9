"""Memory and disk for `schokoly run` of a million games, and of ten million. Linux only."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

THREE = ["--bot", "random", "--bot", "greedy", "--bot", "thrifty"]
#: The fastest games put most through the command's hands, and keep ten million short.
FASTEST = ["--bot", "random", "--bot", "random:secure=0"]


def peaks_under(pid):
    """The most memory, in bytes, that this process and each of its descendants has ever held."""
    peaks = {}
    with contextlib.suppress(OSError, IndexError):
        status = Path(f"/proc/{pid}/status").read_text()
        peaks[pid] = int(status.split("VmHWM:")[1].split()[0]) * 1024
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                peaks |= peaks_under(int(child))
    return peaks


def measure(bots, games):
    """Seconds; the largest process's peak and the sum of all peaks, in MB; and bytes a game."""
    with tempfile.TemporaryDirectory() as folder:
        words = ["run", *bots, "--games", str(games), "--seed", "1", "--out", folder]
        began, peaks = time.perf_counter(), {}
        quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = subprocess.Popen([sys.executable, "-m", "simulator", *words], **quietly)
        while command.poll() is None:
            peaks |= peaks_under(command.pid)
            time.sleep(0.1)
        if command.returncode:
            raise SystemExit(f"the run failed with status {command.returncode}")
        seconds = time.perf_counter() - began
        size = sum(path.stat().st_size for path in Path(folder).rglob("*"))
    return seconds, max(peaks.values()) / 1e6, sum(peaks.values()) / 1e6, size / games


def main():
    seconds, largest, total, size = measure(THREE, 1_000_000)
    print(f"a million games of random, greedy and thrifty, start to leaderboard: {seconds:.0f} s")
    print(f"on disk: {size:.0f} bytes a game (goal 300)")
    print(f"the largest process: {largest:.0f} MB (goal 1,000); all together: {total:.0f} MB")
    _, largest, total, _ = measure(FASTEST, 1_000_000)
    _, later_largest, later_total, _ = measure(FASTEST, 10_000_000)
    print(
        f"peak memory at ten million games against one: the largest process "
        f"{later_largest / largest:.2f} ×, all together {later_total / total:.2f} × (goal 1.1 ×)"
    )


if __name__ == "__main__":
    main()
