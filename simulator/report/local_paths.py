"""Keeps the folders of the user's machine out of pages and charts, which get sent to others."""

import dataclasses
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import Any, TypeVar

from simulator.analysis.runs import Runs
from simulator.errors import BadInputError
from simulator.specs import BotSpec
from simulator.typed_values import as_toml

Value = TypeVar("Value")

#: A path that is the whole of a text, and one that is a word in it.
_WHOLE = re.compile(r"(?:path:)?(~?/.+)")
_WORD = re.compile(r"""(?<![^\s="'])~?/[^\s"']+""")


class PathHider:
    """Cuts each absolute path that some runs name to `./NAME`.

    Files of one name keep as many folders as it takes to tell them apart.
    """

    def __init__(self, runs: Runs) -> None:
        manifests = [folder.manifest for folder in runs.folders]
        # A metric is SQL, in which a slash divides.
        named: list[object] = [manifest.config | {"metrics": None} for manifest in manifests]
        for entry in (entry for manifest in manifests for entry in manifest.variants):
            named += [entry.swept, *(bot.parameters for bot in entry.bots)]
        paths = {path: PurePath(path).parts for path in _paths_in(named)}
        self._short: dict[str, str] = {}
        for path, parts in paths.items():
            others = {other for other in paths.values() if other[-1] == parts[-1]} - {parts}
            kept = 1
            while any(other[-kept:] == parts[-kept:] for other in others):
                kept += 1
            if kept < len(parts) - 1:
                short = "/".join((".", *parts[-kept:]))
                self._short |= {path: short, as_toml(path)[1:-1]: as_toml(short)[1:-1]}
        longest_first = sorted(self._short, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(re.escape, longest_first)))

    def __call__(self, value: Value) -> Value:
        """Return a copy of a text, or of any structure of texts, with the paths cut."""
        hidden: Value = self._hide(value) if self._short else value
        return hidden

    def _hide(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._pattern.sub(lambda found: self._short[found[0]], value)
        if isinstance(value, dict):
            return dict(map(self._hide, value.items()))
        if isinstance(value, list | tuple):
            return getattr(value, "_make", type(value))(map(self._hide, value))
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            names = (field.name for field in dataclasses.fields(value) if field.init)
            return dataclasses.replace(value, **{n: self._hide(getattr(value, n)) for n in names})
        return value


def _paths_in(value: object) -> Iterator[str]:
    """Yield the absolute paths in a config's value, which may be a bot with its parameters."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _paths_in(item)
    elif isinstance(value, str) and "/" in value:
        with suppress(BadInputError):
            spec = BotSpec.parse(value)
            value = spec.target
            yield from _paths_in(spec.parameters)
        if whole := _WHOLE.fullmatch(value):
            yield whole[1]
        else:
            yield from _WORD.findall(value)
