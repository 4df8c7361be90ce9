"""What this machine lets a run use."""

import math
import os
from pathlib import Path


def usable_cores(root: Path = Path("/")) -> int:
    """The cores that `taskset` and any container's CPU limit leave to this process."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    return max(1, min([cores, *(math.ceil(quota) for quota in _quotas(root))]))


def _quotas(root: Path) -> list[float]:
    """The CPU limits, in cores, of this process's control groups and of all above them."""
    mount = root / "sys/fs/cgroup"
    quotas = []
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        inner = Path(group.lstrip("/"))
        for level in (inner, *inner.parents):
            if "cpu" in controllers.split(","):
                folder = mount / "cpu" / level
                words = [_text(folder / f"cpu.cfs_{name}_us") for name in ("quota", "period")]
            else:
                words = _text(mount / level / "cpu.max").split()
            if len(words) == 2 and all(word.isdigit() for word in words):
                quotas.append(int(words[0]) / int(words[1]))
    return quotas


def _text(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
