"""A bot as it enters a tournament: its files, its parameters and its name."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from simulator.errors import BadInputError
from simulator.tournament.bots.finding import find_source
from simulator.tournament.bots.guard import ask_about
from simulator.tournament.bots.loading import Description, check_parameters, describe
from simulator.tournament.bots.source import BotSource
from simulator.tournament.bots.spec import BotSpec
from simulator.tournament.typed_values import check_name, parse_value, plain


@dataclass(frozen=True)
class Bot:
    name: str
    parameters: dict[str, Any]  # those given; the others keep their defaults
    source: BotSource
    description: Description

    @cached_property
    def identity(self) -> str:
        """A hash of the bot's files and parameters. Spelling out a default changes nothing."""
        defaults = self.description.defaults
        changed = {
            key: int(value) if isinstance(value, float) and value.is_integer() else value
            for key, value in self.parameters.items()
            if key not in defaults or value != defaults[key]
        }
        described = json.dumps([self.source.digest, changed], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()[:32]

    def parameter_name(self, written: str) -> str:
        """The bot's own spelling of a parameter, whatever letter case the user chose."""
        known = self.description.parameters
        alike = [name for name in known if name.lower() == written.lower().replace("-", "_")]
        return alike[0] if len(alike) == 1 else written

    def value(self, parameter: str) -> Any:
        return self.parameters.get(parameter, self.description.defaults.get(parameter))

    def with_parameters(self, changes: Mapping[str, Any]) -> Self:
        """The bot with these parameters changed and checked, under the same name."""
        parameters = dict(self.parameters)
        for written, value in changes.items():
            key = self.parameter_name(written)
            parameters[key] = _like(self.description.defaults.get(key), key, value)
        try:
            ask_about(self.source, check_parameters, parameters)
        except BadInputError as error:
            raise BadInputError(f"bot {self.name}: {error}") from None
        return replace(self, parameters=parameters)


def make_bots(written: Iterable[str], copies: Mapping[str, BotSource] | None = None) -> list[Bot]:
    """Find, load and name bots written as `--bot` takes them.

    `copies` are played in place of the originals, by target.
    """
    specs = [BotSpec.parse(text) for text in written]
    sources = dict(copies or {})
    for spec in specs:  # all found before any is loaded, so that a slip is reported at once
        sources[spec.target] = sources.get(spec.target) or find_source(spec.target)
    bots: dict[str, Bot] = {}
    for spec in specs:
        bot = _make_bot(spec, sources[spec.target])
        if bots.setdefault(bot.name, bot) is not bot:
            raise BadInputError(
                f"two bots are named {bot.name!r}; give one its own name, as in "
                f"{str(replace(spec, name='other'))!r}"
            )
    return list(bots.values())


def _make_bot(spec: BotSpec, source: BotSource) -> Bot:
    description: Description = ask_about(source, describe)
    own_name = (description.name or source.stem).lower()
    bot = Bot(own_name, {}, source, description).with_parameters(spec.parameters)
    name = check_name("bot", spec.name or str(BotSpec(own_name, bot.parameters)))
    if " v " in f" {name} " and name != "v":
        raise BadInputError(
            f"a bot cannot be named {name!r}, since ' v ' joins the names of a lineup; "
            "give it another with name="
        )
    return replace(bot, name=name)


def _like(default: object, key: str, value: Any) -> Any:
    """Read "4" and 1e3 as the whole numbers that a parameter's default shows they are."""
    if isinstance(value, str) and isinstance(default, int | float):
        value = plain(key, parse_value(value))
    if type(default) is int and isinstance(value, float) and value.is_integer():
        return int(value)
    return value
