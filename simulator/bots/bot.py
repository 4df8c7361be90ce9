"""A bot as it enters a tournament: its files, its parameters and its name."""

import hashlib
import json
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from simulator.bots.loading import Description, UnpackedBot, outside_remark
from simulator.bots.mentions import mentions_in, target_in
from simulator.bots.named_files import is_own, is_too_large, looks_like_a_path, texts_in
from simulator.bots.near_misses import near_misses
from simulator.bots.parameters import doubt
from simulator.bots.source import BotSource, Unpacked
from simulator.shipped_files import SHIPPED_WEIGHTS

#: The bots of the ladder, the weakest first, each with the parameter that makes it stronger.
_LADDER = {"casual": "level", "expert": "width", "master": "effort"}


@dataclass
class Occasion:
    """One entering of bots. They start afresh in every process that meets it for the first time."""

    folder: Path | None = None  # the config's
    #: By target, the files that parameters name, or None for a text that names none.
    files: dict[str, BotSource | None] = field(default_factory=dict)
    token: str = field(default_factory=secrets.token_hex)
    told: set[str] = field(default_factory=set)

    def __reduce__(self) -> tuple[Any, ...]:
        return Occasion, (None, {}, self.token)  # a worker needs only each bot's own files


@dataclass(frozen=True)
class Bot:
    name: str
    parameters: dict[str, Any]  # those given; the others keep their defaults
    source: BotSource
    description: Description
    named: Mapping[str, BotSource]  # the files that its parameters name, by those texts
    occasion: Occasion = field(compare=False, repr=False)
    learnt: Mapping[str, Any] | None = field(default=None, repr=False)  # weights for one variant
    #: If it loads other bots, what stands for each built-in one in an identity.
    built_ins: Mapping[str, str] = field(default_factory=dict, repr=False)

    @cached_property
    def identity(self) -> str:
        """A hash of its files, parameters and learnt weights. A default may be spelt out or not."""
        defaults = self.description.defaults
        changed = {
            key: int(value) if isinstance(value, float) and value.is_integer() else value
            for key, value in self.parameters.items()
            if key not in defaults or value != defaults[key]
        }
        described: list[object] = [self.source.digest, changed]
        if named := {t: n.digest for t, n in self.named.items() if not is_own(self.source, t, n)}:
            described.append(named)
        if self.built_ins:
            texts = {*_targets_in(self.source), *map(target_in, texts_in(self.parameters))}
            loaded = self.built_ins.keys() & {text.lower() for text in texts}
            described.append({name: self.built_ins[name] for name in loaded})
        if self.learnt:
            described.append(self.learnt)
        return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()[:32]

    @property
    def shipped_weights(self) -> str | None:
        """If it plays by fitted weights, which a run can learn anew: whose file they are."""
        return "master" if self.source.built_in and SHIPPED_WEIGHTS in self.source.files else None

    @property
    def rung(self) -> list[int] | None:
        """Its place on the ladder of skill, if it has one: a later one sorts higher."""
        if not self.source.built_in or self.source.stem not in _LADDER:
            return None
        return [list(_LADDER).index(self.source.stem), int(self.value(_LADDER[self.source.stem]))]

    @property
    def learns(self) -> bool:
        return bool(self.shipped_weights and self.value("learn"))

    @property
    def sources(self) -> list[BotSource]:
        return [self.source, *self.named.values()]

    def unpacked(self, unpack: Callable[[BotSource], Unpacked]) -> UnpackedBot:
        named = {text: unpack(source) for text, source in self.named.items()}
        return UnpackedBot(self.name, unpack(self.source), self.parameters, named, self.learnt)

    def near_misses(self) -> list[str]:
        return [f"{self.name}: {miss}" for miss in near_misses(self.source, self.description)]

    @cached_property
    def remarks(self) -> list[str]:
        """What a user should know of it before any game."""
        remarks = self.near_misses()
        for key, value in self.parameters.items():
            if remark := doubt(key, value, self.description.forms.get(key, frozenset())):
                remarks.append(f"{self.name}: {remark}")
        for text in texts_in(self.parameters):
            if text not in self.named and looks_like_a_path(text) and is_too_large(text):
                remarks.append(outside_remark(self.name, os.path.abspath(text)))  # noqa: PTH100
        return remarks

    def value(self, parameter: str) -> Any:
        return self.parameters.get(parameter, self.description.defaults.get(parameter))


def _targets_in(source: BotSource) -> Iterator[str]:
    yield from (mention.target for mention in mentions_in(source))
    for each in source.loads.values():
        yield from _targets_in(each)


def distinct(bots: Iterable[tuple[Bot, ...]]) -> list[Bot]:
    """One bot for each set of files."""
    every = (bot for lineup in bots for bot in lineup)
    return list({tuple(each.target for each in bot.sources): bot for bot in every}.values())
