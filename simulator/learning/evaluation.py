"""The built-in bots' helpers, which lie outside this package and are loaded as plug-ins are."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from simulator.game.rules import Rules
from simulator.plugins.finding import find_source
from simulator.plugins.imported import first_import
from simulator.plugins.importing import package_name
from simulator.shipped_files import SHIPPED_WEIGHTS, STRATEGIES

__all__ = ["EXPERT", "features", "full", "planning", "quick", "shipped_fits", "weights"]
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


def shipped_fits(rules: Rules) -> dict[str, Mapping[str, Any]]:
    """By bot, the weights with which it plays these rules until it has learnt them."""
    profile = weights.profile_of(rules)
    return {bot: weights.load(file)[profile] for bot, file in SHIPPED_WEIGHTS.items()}
