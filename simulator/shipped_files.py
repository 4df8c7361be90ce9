"""Where the built-in bots, house rules and example configs are, in a checkout or in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

STRATEGIES = _ROOT / "strategies"
HOUSE_RULES = _ROOT / "house_rules"
CONFIGS = _ROOT / "configs"
#: The files of fitted weights among the strategies, by the bot that each was made for.
SHIPPED_WEIGHTS = {"master": "master_weights.json", "expert": "expert_weights.json"}
