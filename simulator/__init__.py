"""A tournament simulator and game-balance laboratory for the tile-laying game Schokoly.

`run`, `sweep`, `compare`, `tune` and `league` play, as the commands of those names do, and
`import_games` is `import`. `runs` lists what they recorded, and `open_run` opens it.
`simulator.api` is for bots, and `env` for learning libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from simulator.errors import BadInputError, HouseRuleError, SchokolyError

if TYPE_CHECKING:
    from simulator.experiments.compare import compare
    from simulator.experiments.environment import env
    from simulator.experiments.league import league
    from simulator.experiments.open_run import Run, open_run, runs
    from simulator.experiments.playtests import import_games
    from simulator.experiments.run import run
    from simulator.experiments.sweep import sweep
    from simulator.experiments.tune import tune
    from simulator.workers.pool import Workers

__version__ = "0.2.0"
__all__ = [
    "BadInputError",
    "HouseRuleError",
    "Run",
    "SchokolyError",
    "Workers",
    "__version__",
    "compare",
    "env",
    "import_games",
    "league",
    "open_run",
    "run",
    "runs",
    "sweep",
    "tune",
]

# Each name is imported on first use, because loading polars would slow every command and worker.
_MODULES = {
    "run": "experiments.run",
    "sweep": "experiments.sweep",
    "compare": "experiments.compare",
    "tune": "experiments.tune",
    "league": "experiments.league",
    "import_games": "experiments.playtests",
    "runs": "experiments.open_run",
    "env": "experiments.environment",
    "Run": "experiments.open_run",
    "open_run": "experiments.open_run",
    "Workers": "workers.pool",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
