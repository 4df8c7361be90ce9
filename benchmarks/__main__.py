"""`python -m benchmarks [all | NAME...]`: by default, those of playing speed."""

import subprocess
import sys

SPEED = ["engine", "tournament", "footprint"]
OTHERS = [
    "house_rules",
    "learning",
    "library",
    "authors",
    "strength",
    "released",
    "analysis",
    "reading",
    "first_run",
    "coverage",
    "pages",
    "review",
    "intake",
    "supervisor",
    "tune",
    "faults",
]

names = sys.argv[1:] or SPEED
if names == ["all"]:
    names = SPEED + OTHERS
if unknown := set(names) - {*SPEED, *OTHERS}:
    sys.exit(f"no benchmark {unknown.pop()!r}; choose from all, {', '.join(SPEED + OTHERS)}")
for name in names:
    print(f"\n{name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
