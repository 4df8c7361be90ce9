"""A bot or a house rule as the user writes it: `greedy`, `./mine.py` or `calm_finish:turns=2`."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from simulator.errors import BadInputError
from simulator.files import absolute_path
from simulator.typed_values import (
    as_label,
    as_toml,
    check_name,
    json_value,
    parse_parameter,
    parse_toml_value,
    parse_value,
)

_KEY = r"\s*[^\W\d][\w-]*\s*="
#: The most `,key=` that one value may hold. It bounds the time that parsing takes.
_MAX_PIECES = 20


@dataclass(frozen=True)
class Spec:
    """The parts of `TARGET:KEY=VALUE,name=NAME`. `str` gives that text back."""

    target: str  # a name, a module, or a path
    parameters: dict[str, Any]
    name: str | None = None

    WHAT: ClassVar[str]  # what errors call it
    EXAMPLE: ClassVar[str]

    @classmethod
    def parse(cls, text: str) -> Self:
        target, *rest = re.split(f":(?={_KEY})", text, maxsplit=1)
        target = target.strip()
        if not rest and target.lower().endswith(".py"):  # a file's name may hold a colon
            return cls(target, {})
        if not target or ":" in Path(target).name:
            raise BadInputError(
                f"{cls.WHAT} {text!r} must be a name or a path, with any parameters written "
                f"KEY=VALUE, as in {cls.EXAMPLE}"
            )
        written = _split_pairs(f"{cls.WHAT} {text!r}", rest[0]) if rest else {}
        names = [written.pop(key) for key in list(written) if key.lower() == "name"]
        parameters = {key: cls._read(key, value) for key, value in written.items()}
        return cls(target, parameters, _parse_name(cls.WHAT, names[0]) if names else None)

    @staticmethod
    def _read(key: str, text: str) -> Any:
        return json_value(key, parse_value(text))

    @property
    def is_path(self) -> bool:
        return self.target.lower().endswith(".py") or "/" in self.target or "\\" in self.target

    def relative_to(self, folder: Path) -> Self:
        """If the target is a path, return a copy in which it is resolved against `folder`."""
        if not self.is_path:
            return self
        return replace(self, target=absolute_path(folder, self.target))

    def __str__(self) -> str:
        pairs = [f"{key}={as_label(value)}" for key, value in sorted(self.parameters.items())]
        if self.name is not None:
            needs_quotes = not re.fullmatch(r"[\w.-]+", self.name)
            pairs.append(f"name={as_toml(self.name) if needs_quotes else self.name}")
        return f"{self.target}:{','.join(pairs)}" if pairs else self.target


class BotSpec(Spec):
    WHAT, EXAMPLE = "bot", "thrifty:price=4"

    @staticmethod
    def _read(key: str, text: str) -> Any:
        return parse_parameter(key, text)


class RuleSpec(Spec):
    WHAT, EXAMPLE = "house rule", "calm_finish:turns=2"


def _split_pairs(owner: str, text: str) -> dict[str, str]:
    """Split `a=1,b=2` into keys and their unparsed values. Errors begin with `owner`."""
    pairs: dict[str, str] = {}
    pieces = re.split(f",(?={_KEY})", text.rstrip(", "))
    while pieces:
        count = _pieces_in_first_pair(pieces)
        key, _, value = ",".join(pieces[:count]).partition("=")
        if (key := key.strip()) in pairs:
            raise BadInputError(f"{owner}: {key} is given twice")
        if not value.strip():
            raise BadInputError(f"{owner}: {key} needs a value after the =")
        pairs[key] = value.strip()
        del pieces[:count]
    return pairs


def _pieces_in_first_pair(pieces: list[str]) -> int:
    """A quoted text or a table, as in `t={x=1,y=2}`, may hold what looks like the next pair."""
    for count in range(1, min(len(pieces), _MAX_PIECES) + 1):
        if parse_toml_value(",".join(pieces[:count]).partition("=")[2]) is not None:
            return count
    return 1


def _parse_name(what: str, written: str) -> str:
    """A name is always text, so 007 stays 007. Quotes around it are optional."""
    unquoted = parse_toml_value(written) if written[0] == written[-1] else None
    return check_name(what, unquoted if isinstance(unquoted, str) else written)
