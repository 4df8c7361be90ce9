"""A bot as it enters a tournament: its files, its parameters and its name."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from simulator.plugins.loading import Description
from simulator.plugins.source import BotSource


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
        described = json.dumps(
            [self.source.behaviour or self.source.digest, changed], sort_keys=True
        )
        return hashlib.sha256(described.encode()).hexdigest()[:32]

    def parameter_name(self, written: str) -> str:
        """The bot's own spelling of a parameter, whatever letter case the user chose."""
        known = self.description.parameters
        alike = [name for name in known if name.lower() == written.lower().replace("-", "_")]
        return alike[0] if len(alike) == 1 else written

    def value(self, parameter: str) -> Any:
        return self.parameters.get(parameter, self.description.defaults.get(parameter))


def distinct(bots: Iterable[tuple[Bot, ...]]) -> list[Bot]:
    """One bot for each set of files."""
    return list({bot.source.target: bot for lineup in bots for bot in lineup}.values())
