"""Where the built-in bots, house rules and example configs are, in a checkout or in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

STRATEGIES = _ROOT / "strategies"
HOUSE_RULES = _ROOT / "house_rules"
CONFIGS = _ROOT / "configs"
#: The name of the file in STRATEGIES that holds the weights from which learning starts.
SHIPPED_WEIGHTS = "weights.json"
BOTS_WITH_WEIGHTS = frozenset({"casual", "expert", "mcts", "master"})
