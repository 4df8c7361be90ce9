"""A house rule as `Rules` holds it: a file's text, and values for its parameters.

A run's records name a rule without its text. So a rule that is read from a run cannot be executed
until it is given its file, which keeps a stranger's run from executing code.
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
from simulator.game.rule_files import Number, RuleFile, parse_rule_file, read_rule_file
from simulator.shipped_files import HOUSE_RULES
from simulator.specs import RuleSpec
from simulator.typed_values import as_label, as_toml, check_name, check_parameter

#: Runs record a shipped rule by its name alone, so that rewording it does not make it another
#: rule. A file of that name with another digest is a user's. A test checks these against the files.
SHIPPED_DIGESTS = {
    "calm_finish": "b2aa6036177e",
    "leader_begins": "52cee4ea5168",
    "more_areas": "3c83d0a831ec",
    "small_table": "9c2d69f0bc43",
    "smartie_back": "2cb1c174615e",
    "smartie_bonus": "d17993d2e813",
    "stack_cooldown": "5406a0c32faa",
    "target_score": "d75db2a50381",
    "upper_level": "6091b3c480f9",
}

_RECORDED = re.compile(
    r"(?P<name>[^/]+?)(?:@(?P<digest>[0-9a-f]{12}))?(?P<parameters>:\w+=[\w=,.+-]+)?"
)
_MAX_VALUE = 10**9


@dataclass(frozen=True, order=True)
class HouseRule:
    """One rule with its parameters. `str` gives the form that runs record, `NAME@DIGEST:KEY=1`."""

    name: str
    digest: str  # of its file; empty for a shipped rule
    parameters: tuple[tuple[str, Number], ...]  # all of them, sorted by name
    file: RuleFile | None = field(compare=False, repr=False)
    #: Whether it runs as plain Python, where a debugger can stop.
    uncompiled: bool = field(default=False, repr=False)

    @classmethod
    def find(cls, written: str, copies: Mapping[str, RuleFile] = {}) -> Self:
        """Load a rule as a user writes it: a shipped rule's name or a path, and any parameters.

        A file whose path is in `copies` is taken from there, and not read.
        """
        if has_digest(written):
            return cls.recorded(written)
        spec = RuleSpec.parse(written).relative_to(Path())
        if spec.name is not None:
            raise BadInputError(f"house rule {written!r}: a rule has the name of its file")
        file = _find_file(spec, copies)
        name = check_name("house rule", Path(file.path).stem)
        digest = "" if SHIPPED_DIGESTS.get(name) == file.digest else file.digest
        defaults = tuple(sorted(file.defaults.items()))
        uncompiled = bool(os.environ.get("SCHOKOLY_UNCOMPILED_RULES"))
        rule = cls(name, digest, defaults, file, uncompiled)
        return rule.with_parameters(spec.parameters)

    @classmethod
    @lru_cache(maxsize=1024)
    def recorded(cls, text: str) -> Self:
        """Parse a rule as a run records it. Only a shipped rule is given its file."""
        if not (found := _RECORDED.fullmatch(text)):
            raise BadInputError(f"{text!r} is not how a run names a house rule")
        parameters = RuleSpec.parse(f"rule{found['parameters'] or ''}").parameters
        if not all(isinstance(value, Number) for value in parameters.values()):
            raise BadInputError(f"the parameters of the house rule {text!r} are not numbers")
        rule = cls(found["name"], found["digest"] or "", tuple(sorted(parameters.items())), None)
        return rule.with_file_from(shipped_rule_files().values()) if rule.is_shipped else rule

    @property
    def is_shipped(self) -> bool:
        return not self.digest

    @property
    def label(self) -> str:
        """`NAME:PARAMETERS`, for people to read."""
        return str(RuleSpec(self.name, dict(self.parameters)))

    @property
    def version(self) -> str:
        """`NAME@DIGEST`, which identifies its file in a run."""
        return f"{self.name}@{self.digest}" if self.digest else self.name

    @property
    def written(self) -> str:
        """The rule as a config gives it, with the path of a user's file."""
        if self.file and not self.is_shipped:
            return str(RuleSpec(self.file.path, dict(self.parameters)))
        return str(self)

    def __str__(self) -> str:
        pairs = ",".join(f"{name}={as_label(value)}" for name, value in self.parameters)
        return f"{self.version}:{pairs}" if pairs else self.version

    def with_file_from(self, files: Iterable[RuleFile]) -> Self:
        """Return the rule with its file if that is among `files`, and otherwise unchanged."""
        for file in files:
            if file.digest == (self.digest or SHIPPED_DIGESTS.get(self.name)):
                rule = replace(self, parameters=tuple(sorted(file.defaults.items())), file=file)
                return rule.with_parameters(dict(self.parameters))
        return self

    def with_parameters(self, values: Mapping[str, Any]) -> Self:
        """Return the rule with these parameters changed. Each keeps its default's type."""
        parameters = dict(self.parameters)
        try:
            for written, value in values.items():
                name = self.parameter_name(written)
                old = parameters[name]
                parameters[name] = check_parameter(name, value, old, -_MAX_VALUE, _MAX_VALUE)
        except BadInputError as error:
            raise BadInputError(f"house rule {self.name}: {error}") from None
        return replace(self, parameters=tuple(parameters.items()))

    def parameter_name(self, written: str) -> str:
        """Return the name of the parameter meant, in any letter case and with `-` for `_`."""
        names = [name for name, _ in self.parameters]
        if written in names:
            return written
        matches = [name for name in names if name.lower() == written.lower().replace("-", "_")]
        if len(matches) != 1:
            raise unknown("parameter", written, names)
        return matches[0]


def has_digest(written: str) -> bool:
    """Return whether this is `NAME@DIGEST`, as a run records a user's rule."""
    found = _RECORDED.fullmatch(written)
    return bool(found and found["digest"])


def as_rule_list(given: object) -> list[Any]:
    """Return the `house_rules` setting as a list. It may also be a single rule, or "none"."""
    items = given if isinstance(given, list | tuple) else [given]
    items = [os.fspath(item) if isinstance(item, os.PathLike) else item for item in items]
    if len(items) == 1 and str(items[0]).strip().lower() in ("none", ""):
        return []
    if not all(isinstance(item, str | HouseRule) for item in items):
        raise BadInputError(
            f'house_rules must be a list such as ["calm_finish", "./mine.py"], not {as_toml(given)}'
        )
    return items


def find_house_rules(given: object) -> tuple[HouseRule, ...]:
    """Load the rules of a `house_rules` setting. They are sorted, as their order has no effect."""
    rules = [
        HouseRule.find(item) if isinstance(item, str) else item for item in as_rule_list(given)
    ]
    if len(rules) > MAX_HOUSE_RULES:
        raise BadInputError(f"{len(rules)} house rules are too many; the most is {MAX_HOUSE_RULES}")
    for rule in rules:
        if rules.count(rule) > 1:
            raise BadInputError(f"the house rule {rule.label} is given twice")
    return tuple(sorted(rules))


def check_runnable(rules: tuple[HouseRule, ...]) -> None:
    """Refuse rules that were read from a run and have not been given their files."""
    for rule in rules:
        if rule.file is None:
            raise BadInputError(
                f"this needs to execute the run's house rule {rule.label}, which is not a shipped "
                "one. If you trust the run, say so with --trust, or in Python with trust=True"
            )


@cache
def shipped_rule_files() -> dict[str, RuleFile]:
    """Return the files of the shipped rules, by name."""
    paths = sorted(HOUSE_RULES.glob("[!_.]*.py"))
    return {path.stem: parse_rule_file(str(path), path.read_text("utf-8")) for path in paths}


def _find_file(spec: RuleSpec, copies: Mapping[str, RuleFile]) -> RuleFile:
    if spec.is_path:
        return copies.get(spec.target) or read_rule_file(Path(spec.target))
    if shipped := shipped_rule_files().get(re.sub(r"[\s-]", "_", spec.target.lower())):
        return copies.get(shipped.path, shipped)
    if Path(path := f"./{spec.target}.py").is_file():
        raise BadInputError(f"unknown house rule {spec.target!r}; did you mean {path!r}?")
    raise unknown("house rule", spec.target, shipped_rule_files())
