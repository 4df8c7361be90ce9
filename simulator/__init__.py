"""A tournament simulator and game-balance laboratory for the tile-laying game Schokoly.

`run`, `sweep`, `compare`, `tune` and `league` play, as the commands of those names do. `open_run`
opens what they recorded. `simulator.api` is for bots, and `env` for learning libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from simulator.errors import BadInputError, HouseRuleError, SchokolyError

if TYPE_CHECKING:
    from simulator.experiments.compare import compare
    from simulator.experiments.league import league
    from simulator.experiments.play import run, sweep
    from simulator.experiments.reinforcement import env
    from simulator.experiments.run import Run, open_run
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
    "league",
    "open_run",
    "run",
    "sweep",
    "tune",
]

_HOMES = {
    "run": "experiments.play",
    "sweep": "experiments.play",
    "compare": "experiments.compare",
    "tune": "experiments.tune",
    "league": "experiments.league",
    "env": "experiments.reinforcement",
    "Run": "experiments.run",
    "open_run": "experiments.run",
    "Workers": "workers.pool",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Importing polars at once would slow every command's start, and every worker's.
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
