"""The house rules of a config's variants: found once each, and given their parameters."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from simulator.errors import BadInputError, unknown
from simulator.game.house_rules import HouseRule
from simulator.game.rule_files import RuleFile
from simulator.game.rules import Rules
from simulator.specs import RuleSpec

PREFIX = "house_rules."
LIST = "rules.house_rules"


def rules_with(settings: Mapping[str, Any], house_rules: Sequence[HouseRule]) -> Rules:
    """With these house rules in place of those that the settings name, whose files are not read."""
    return Rules.parse({**settings, "house_rules": house_rules})


def label_of(written: Iterable[str]) -> str:
    """A list of house rules in a variant's name, which gives away no path."""
    specs = map(RuleSpec.parse, written)
    return "+".join(str(RuleSpec(Path(s.target).stem, s.parameters)) for s in specs) or "none"


class RuleFinder:
    """Reads each file once, so that all variants have the same. `copies` stand in, by path."""

    def __init__(self, copies: Mapping[str, RuleFile]) -> None:
        self._files = dict(copies)
        self._found: dict[str, HouseRule] = {}
        self._used: set[str] = set()

    def rules(self, settings: Mapping[str, Any], changes: Mapping[str, Any]) -> Rules:
        """A change to a house rule that is not in force here changes nothing."""
        rules = list(map(self._find, settings.get("house_rules", ())))
        for key, value in changes.items():
            if key.startswith(PREFIX) and (at := _place(key, rules)) is not None:
                rules[at] = rules[at].changed({key.rpartition(".")[2]: value})
                self._used.add(key)
        return rules_with(settings, rules)

    def check_used(self, keys: Iterable[str]) -> None:
        """BadInputError for a parameter of a rule that was in force in no variant."""
        for key in keys:
            if key.startswith(PREFIX) and key not in self._used:
                names = sorted({rule.name for rule in self._found.values()})
                cause = unknown("house rule", _name(key), names) if names else "none is in force"
                raise BadInputError(f"{key}: {cause}; rules.house_rules lists those in force")

    def _find(self, written: str) -> HouseRule:
        if written not in self._found:
            rule = self._found[written] = HouseRule.find(written, self._files)
            if rule.file:
                self._files[rule.file.path] = rule.file
        return self._found[written]


def value_in(rules: Rules, key: str) -> Any:
    """That of `house_rules.NAME.PARAMETER`, or None if the rule is not in force."""
    if (at := _place(key, rules.house_rules)) is None:
        return None
    rule = rules.house_rules[at]
    return dict(rule.parameters)[rule.parameter_name(key.rpartition(".")[2])]


def _name(key: str) -> str:
    return key.removeprefix(PREFIX).rpartition(".")[0]


def _place(key: str, rules: Sequence[HouseRule]) -> int | None:
    places = [at for at, rule in enumerate(rules) if rule.name.lower() == _name(key).lower()]
    if len(places) > 1:
        raise BadInputError(f"{key} could mean either of two house rules of that name")
    return places[0] if places else None
