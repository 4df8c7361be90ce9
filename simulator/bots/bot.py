"""A bot as plain data: its name, its files, its parameters, and the identity that they give it."""

import hashlib
import json
import os
import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from simulator.bots.description import Description
from simulator.bots.source import BotSource, LocalFiles
from simulator.shipped_files import BOTS_WITH_WEIGHTS

#: The bots of the skill ladder, the weakest first, each with the parameter that makes it stronger.
_LADDER = {"casual": "level", "expert": "width", "master": "effort"}


@dataclass
class BotGroup:
    """What the bots from one call of `make_bots` share.

    A supervisor that meets a new group forgets all earlier bots, so each run imports its own.
    """

    config_folder: Path | None = None
    #: The files that parameters name, by target, so that each is read once. None: it is no input.
    sources: dict[str, BotSource | None] = field(default_factory=dict)
    #: The digests of outside files, by path, so that every variant has the same.
    outside: dict[str, str] = field(default_factory=dict)
    token: str = field(default_factory=secrets.token_hex)
    shown_remarks: set[str] = field(default_factory=set)

    def __reduce__(self) -> tuple[Any, ...]:
        return BotGroup, (None, {}, {}, self.token)  # a worker needs only the token


class LocalBot(NamedTuple):
    """A bot whose files lie on this machine, so that it can be imported."""

    name: str
    files: LocalFiles
    parameters: Mapping[str, Any]
    named: Mapping[str, LocalFiles] = {}  # as in `Bot`
    learnt: Mapping[str, Any] | None = None
    outside: Mapping[str, str] = {}  # as in `Bot`


class BotLogs(NamedTuple):
    """What bots have printed and logged."""

    texts: dict[str, bytes]  # by the file in a run's logs that each is to be added to
    remarks: list[str]


@dataclass(frozen=True)
class Bot:
    name: str
    parameters: dict[str, Any]  # those that were given; the others keep their defaults
    source: BotSource
    description: Description
    group: BotGroup = field(compare=False, repr=False)
    #: Its inputs: the files and folders that its parameters name, by the text that names each.
    named: Mapping[str, BotSource] = field(default_factory=dict)
    #: The digests of its outside files and folders, by path.
    outside: Mapping[str, str] = field(default_factory=dict)
    #: Warnings of files beside its inputs that are not copied with them, without its name.
    input_warnings: tuple[str, ...] = field(default=(), compare=False)
    #: The digests of the built-in bots that it may load, by name. None if it never calls load_bot.
    loaded_built_ins: Mapping[str, str] | None = field(default=None, repr=False)
    #: The weights of the fit in play, for itself or for the built-in bots that it loads.
    learnt: Mapping[str, Any] | None = field(default=None, repr=False)

    @cached_property
    def identity(self) -> str:
        """A hash of its files and parameters. Giving a parameter its default changes nothing.

        Stored runs and leagues hold identities, so the formula must stay.
        """
        defaults = self.description.defaults
        changed = {
            key: int(value) if isinstance(value, float) and value.is_integer() else value
            for key, value in self.parameters.items()
            if key not in defaults or value != defaults[key]
        }
        other_files = {
            text: named.digest
            for text, named in self.named.items()
            if not is_among_own_files(self.source, text, named)
        }
        parts: list[object] = [self.source.digest, changed]
        if other_files:
            parts.append(other_files)
        if self.loaded_built_ins is not None:
            parts.append(self.loaded_built_ins)
        if self.outside:
            parts.append([digest for _, digest in sorted(self.outside.items())])
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]

    @property
    def shipped_weights(self) -> str | None:
        """What run.json calls the weights of it or of the bots that it loads, or else None."""
        built_ins = [self.source.stem] if self.source.built_in else self.loaded_built_ins or ()
        return None if BOTS_WITH_WEIGHTS.isdisjoint(built_ins) else "master"

    @property
    def learns(self) -> bool:
        return bool(self.shipped_weights and (not self.source.built_in or self.value("learn")))

    @property
    def rung(self) -> list[int] | None:
        """Its place on the skill ladder, if it has one. A stronger bot sorts later."""
        stem = self.source.stem
        if not self.source.built_in or stem not in _LADDER:
            return None
        return [list(_LADDER).index(stem), int(self.value(_LADDER[stem]))]

    @property
    def is_trusted(self) -> bool:
        """Whether it may play unsupervised. Plain Python among the built-in bots is a user's."""
        return self.source.built_in and self.description.compiled

    @property
    def sources(self) -> list[BotSource]:
        return [self.source, *self.named.values()]

    @cached_property
    def remarks(self) -> list[str]:
        """The warnings that the user should see before any game."""
        return [f"{self.name} {warning}" for warning in self.input_warnings]

    def value(self, parameter: str) -> Any:
        return self.parameters.get(parameter, self.description.defaults.get(parameter))

    def to_local(self, locate: Callable[[BotSource], LocalFiles] = BotSource.at_origin) -> LocalBot:
        """Return the bot ready to import. `locate` says where each of its sources lies."""
        named = {text: locate(source) for text, source in self.named.items()}
        files = locate(self.source)
        return LocalBot(self.name, files, self.parameters, named, self.learnt, self.outside)


def distinct_by_files(lineups: Iterable[tuple[Bot, ...]]) -> list[Bot]:
    """Return one bot for each set of files that occurs in these lineups."""
    bots = (bot for lineup in lineups for bot in lineup)
    return list({tuple(source.target for source in bot.sources): bot for bot in bots}.values())


def is_among_own_files(bot: BotSource, text: str, named: BotSource) -> bool:
    """Tell whether the bot's own files already hold all that the parameter's `text` names."""
    folder = Path(bot.entry.main).parent / Path(text).parent
    return all(
        bot.files.get(os.path.normpath(folder / name)) == data for name, data in named.files.items()
    )
