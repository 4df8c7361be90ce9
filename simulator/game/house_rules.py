"""A house rule as `Rules` holds it: a file, and values for its parameters.

Its text travels with it. A run's records name it without the text, so what is read from a run can
run nothing until it is given a file.
"""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self

from simulator.engine.core.limits import MAX_HOUSE_RULES
from simulator.errors import BadInputError, unknown
from simulator.game.rule_files import Number, RuleFile, read_rule_file, rule_file
from simulator.shipped_files import HOUSE_RULES
from simulator.specs import RuleSpec
from simulator.typed_values import FLAG_WORDS, as_toml, as_word, check_name

#: A shipped rule is known by its name, so that rewording it splits no runs. One whose file has
#: another digest is a user's. A test holds these to the files in house_rules/.
SHIPPED = {
    "calm_finish": "b2aa6036177e",
    "more_areas": "3c83d0a831ec",
    "small_table": "9c2d69f0bc43",
    "smartie_bonus": "d17993d2e813",
    "stack_cooldown": "5406a0c32faa",
}

#: With this set, house rules run as plain Python, where a debugger can stop in them.
UNCOMPILED = "SCHOKOLY_UNCOMPILED_RULES"

_RECORDED = re.compile(r"([^/]+?)(?:@([0-9a-f]{12}))?(:\w+=[\w=,.+-]+)?")
_LARGEST = 10**9


@dataclass(frozen=True, order=True)
class HouseRule:
    name: str
    digest: str  # of its file; empty for a shipped rule
    parameters: tuple[tuple[str, Number], ...]  # all of them, by name
    file: RuleFile | None = field(compare=False, repr=False)
    uncompiled: bool = field(default=False, repr=False)

    @classmethod
    def find(cls, written: str, copies: Mapping[str, RuleFile] = {}) -> Self:
        """A shipped rule by its name, or any by its path. `copies` stand in for the paths."""
        if (recorded := _RECORDED.fullmatch(written)) and recorded[2]:
            return cls.recorded(written)
        spec = RuleSpec.parse(written).relative_to(Path())
        if spec.name is not None:
            raise BadInputError(f"house rule {written!r}: a rule has the name of its file")
        if spec.is_path:
            file = copies.get(spec.target) or read_rule_file(Path(spec.target))
        elif (name := re.sub(r"[\s-]", "_", spec.target.lower())) in shipped_files():
            file = copies.get(shipped_files()[name].path, shipped_files()[name])
        elif Path(f"{spec.target}.py").is_file():
            raise BadInputError(f"unknown house rule {spec.target!r}; did you mean './{name}.py'?")
        else:
            raise unknown("house rule", spec.target, shipped_files())
        name = check_name("house rule", Path(file.path).stem)
        digest = "" if SHIPPED.get(name) == file.digest else file.digest
        defaults = tuple(sorted(file.defaults.items()))
        rule = cls(name, digest, defaults, file, bool(os.environ.get(UNCOMPILED)))
        return rule.changed(spec.parameters)

    @classmethod
    @lru_cache(maxsize=1024)
    def recorded(cls, text: str) -> Self:
        """What `str` made of a rule. It reads no file that the text names."""
        if not (found := _RECORDED.fullmatch(text)):
            raise BadInputError(f"{text!r} is not how a run names a house rule")
        parameters = RuleSpec.parse(f"rule{found[3] or ''}").parameters
        if not all(isinstance(value, Number) for value in parameters.values()):
            raise BadInputError(f"the parameters of the house rule {text!r} are not numbers")
        rule = cls(found[1], found[2] or "", tuple(sorted(parameters.items())), None)
        return rule.with_file_from(shipped_files().values() if rule.is_shipped else ())

    @property
    def is_shipped(self) -> bool:
        return not self.digest

    @property
    def label(self) -> str:
        """For people: without the digest."""
        return str(replace(self, digest=""))

    @property
    def version(self) -> str:
        """What names its file in a run, whatever the parameters."""
        return str(replace(self, parameters=()))

    @property
    def written(self) -> str:
        """As a config has it."""
        own = self.file.path if self.file and not self.is_shipped else None
        return str(RuleSpec(own, dict(self.parameters))) if own else str(self)

    def __str__(self) -> str:
        pairs = ",".join(f"{name}={as_word(value)}" for name, value in self.parameters)
        return self.name + f"@{self.digest}" * bool(self.digest) + f":{pairs}" * bool(pairs)

    def with_file_from(self, files: Iterable[RuleFile]) -> Self:
        """The rule, able to run if its file is among these."""
        for file in files:
            if file.digest == (self.digest or SHIPPED.get(self.name)):
                defaults = tuple(sorted(file.defaults.items()))
                return replace(self, parameters=defaults, file=file).changed(dict(self.parameters))
        return self

    def changed(self, values: Mapping[str, Any]) -> Self:
        """The rule with other values for these parameters. Each keeps its default's type."""
        parameters = dict(self.parameters)
        try:
            for written, value in values.items():
                name = self.parameter_name(written)
                parameters[name] = _as_typed(name, value, parameters[name])
        except BadInputError as error:
            raise BadInputError(f"house rule {self.name}: {error}") from None
        return replace(self, parameters=tuple(parameters.items()))

    def parameter_name(self, written: str) -> str:
        names = [name for name, _ in self.parameters]
        alike = [name for name in names if name.lower() == written.lower().replace("-", "_")]
        if written not in names and len(alike) != 1:
            raise unknown("parameter", written, names)
        return written if written in names else alike[0]


def house_rules_from(given: object) -> tuple[HouseRule, ...]:
    """From what a config or a script gives. Their order makes no difference, so they are sorted."""
    found = [e if isinstance(e, HouseRule) else HouseRule.find(e) for e in listed_rules(given)]
    if len(found) > MAX_HOUSE_RULES:
        raise BadInputError(f"{len(found)} house rules are too many; the most is {MAX_HOUSE_RULES}")
    for rule in found:
        if found.count(rule) > 1:
            raise BadInputError(f"the house rule {rule.label} is given twice")
    return tuple(sorted(found))


def check_runnable(rules: tuple[HouseRule, ...]) -> None:
    for rule in rules:
        if rule.file is None:
            raise BadInputError(
                f"this needs to execute the run's house rule {rule.label}, which is not a shipped "
                "one. If you trust the run, say so with --trust, or in Python with trust=True"
            )


def listed_rules(given: object) -> list[Any]:
    """One rule may stand without a list, and "none" for an empty one."""
    listed = given if isinstance(given, list | tuple) else [given]
    listed = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in listed]
    if len(listed) == 1 and str(listed[0]).strip().lower() in ("none", ""):
        return []
    if not all(isinstance(each, str | HouseRule) for each in listed):
        raise BadInputError(
            f'house_rules must be a list such as ["calm_finish", "./mine.py"], not {as_toml(given)}'
        )
    return listed


@cache
def shipped_files() -> dict[str, RuleFile]:
    paths = sorted(HOUSE_RULES.glob("[!_.]*.py"))
    return {path.stem: rule_file(str(path), path.read_text("utf-8")) for path in paths}


def _as_typed(name: str, value: object, default: Number) -> Number:
    if isinstance(default, bool):
        if (flag := FLAG_WORDS.get(str(value).lower())) is None:
            raise BadInputError(f"{name} must be true or false, not {as_toml(value)}")
        return flag
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= _LARGEST:
        raise BadInputError(f"{name} must be a number within ±{_LARGEST:,}, not {as_toml(value)}")
    if isinstance(default, int) and value % 1:
        raise BadInputError(f"{name} must be a whole number, as its default is, not {value}")
    return type(default)(value)
