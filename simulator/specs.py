"""A bot or a house rule as the user writes it: `greedy`, `./mine.py` or `calm_finish:turns=2`."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from simulator.errors import BadInputError
from simulator.files import path_from
from simulator.typed_values import (
    as_toml,
    as_word,
    check_name,
    parse_value,
    plain,
    toml_value,
)

_KEY = r"\s*[^\W\d][\w-]*\s*="


@dataclass(frozen=True)
class Spec:
    target: str  # a name, a module, or a path
    parameters: dict[str, Any]
    name: str | None = None

    WHAT: ClassVar[str]
    EXAMPLE: ClassVar[str]

    @classmethod
    def parse(cls, text: str) -> Self:
        if text.strip().lower().endswith(".py") and not re.search(f":{_KEY}", text):
            return cls(text.strip(), {})
        target, *rest = re.split(f":(?={_KEY})", text, maxsplit=1)
        if not target.strip():
            example = cls.EXAMPLE.partition(":")[0]
            raise BadInputError(
                f"{text!r} names no {cls.WHAT}; give one such as {example} or ./mine.py"
            )
        if ":" in Path(target).name:
            raise BadInputError(
                f"{cls.WHAT} {text!r}: parameters are written KEY=VALUE, as in {cls.EXAMPLE}"
            )
        written = _pairs(f"{cls.WHAT} {text!r}", rest[0]) if rest else {}
        names = [written.pop(key) for key in list(written) if key.lower() == "name"]
        parameters = {key: plain(key, parse_value(value)) for key, value in written.items()}
        return cls(target.strip(), parameters, _own_name(cls.WHAT, names[0]) if names else None)

    @property
    def is_path(self) -> bool:
        return self.target.lower().endswith(".py") or "/" in self.target or "\\" in self.target

    def relative_to(self, folder: Path) -> Self:
        """The same, with its path, if it has one, no longer depending on the working folder."""
        if not self.is_path:
            return self
        return replace(self, target=path_from(folder, self.target))

    def __str__(self) -> str:
        pairs = [f"{key}={as_word(value)}" for key, value in sorted(self.parameters.items())]
        if self.name is not None:
            bare = re.fullmatch(r"[\w.-]+", self.name)
            pairs.append(f"name={self.name if bare else as_toml(self.name)}")
        return f"{self.target}:{','.join(pairs)}" if pairs else self.target


class BotSpec(Spec):
    WHAT, EXAMPLE = "bot", "thrifty:price=4"


class RuleSpec(Spec):
    WHAT, EXAMPLE = "house rule", "calm_finish:turns=2"


def _pairs(whose: str, written: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    pieces = re.split(f",(?={_KEY})", written.rstrip(", "))
    while pieces:
        # A quoted text or a table may hold what looks like the next parameter.
        joined = (",".join(pieces[:count]).partition("=")[2] for count in range(1, 20))
        count = next((at + 1 for at, value in enumerate(joined) if toml_value(value)), 1)
        key, _, value = ",".join(pieces[:count]).partition("=")
        if (key := key.strip()) in pairs:
            raise BadInputError(f"{whose}: {key} is given twice")
        if not value.strip():
            raise BadInputError(f"{whose}: {key} needs a value after the =")
        pairs[key] = value.strip()
        del pieces[:count]
    return pairs


def _own_name(what: str, written: str) -> str:
    """A name is always text, so 007 stays 007; quotes around it are optional."""
    quoted = toml_value(written) if written[0] == written[-1] else None
    return check_name(what, quoted if isinstance(quoted, str) else written)
