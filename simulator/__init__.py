"""A tournament simulator for the tile-laying game Schokoly."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simulator.report.run import open_run

__version__ = "0.1.0"
__all__ = ["__version__", "open_run"]


def __getattr__(name: str) -> object:
    # Importing polars here would slow every command's start, and every worker's.
    if name == "open_run":
        from simulator.report.run import open_run

        return open_run
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
