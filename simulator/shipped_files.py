"""Where the built-in bots, house rules and example configs are, in a checkout or in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

STRATEGIES = _ROOT / "strategies"
HOUSE_RULES = _ROOT / "house_rules"
CONFIGS = _ROOT / "configs"
#: The file in STRATEGIES with the weights of every built-in bot that has any.
SHIPPED_WEIGHTS = "weights.json"
