"""The built-in bots' evaluation, imported for learning.

strategies/ lies outside this package, so its modules are loaded as part of the bot `expert`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from simulator.bots.find.targets import find_source
from simulator.bots.load.imports import first_import
from simulator.bots.load.package import package_name

__all__ = ["EXPERT", "decisions", "features", "full", "house", "quick", "weights"]
_MODULES = ("decisions", "features", "full", "house", "quick", "weights")

EXPERT = find_source("expert").at_origin()

if TYPE_CHECKING:
    from strategies import _decisions as decisions
    from strategies import _features as features
    from strategies import _full as full
    from strategies import _house as house
    from strategies import _quick as quick
    from strategies import _weights as weights
else:
    first_import(EXPERT)
    decisions, features, full, house, quick, weights = (
        import_module(f"{package_name(EXPERT)}._{name}") for name in _MODULES
    )
