"""The built-in bots' helpers, which lie outside this package and are loaded as plug-ins are."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from simulator.bots.finding import find_source
from simulator.bots.imported import first_import
from simulator.bots.importing import package_name
from simulator.game.rules import Rules
from simulator.shipped_files import SHIPPED_WEIGHTS, STRATEGIES

__all__ = ["EXPERT", "features", "full", "planning", "quick", "shipped_fit", "weights"]
_HELPERS = ("features", "full", "planning", "quick", "weights")

EXPERT = find_source("expert").at(STRATEGIES)

if TYPE_CHECKING:
    from strategies import _features as features
    from strategies import _full as full
    from strategies import _planning as planning
    from strategies import _quick as quick
    from strategies import _weights as weights
else:
    first_import(EXPERT)
    features, full, planning, quick, weights = (
        import_module(f"{package_name(EXPERT)}._{name}") for name in _HELPERS
    )


def shipped_fit(rules: Rules) -> Mapping[str, Any]:
    """The weights that the bots use for these rules until they have learnt them."""
    return weights.load(SHIPPED_WEIGHTS)[weights.profile_of(rules)]
