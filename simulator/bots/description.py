"""What a bot declares, as plain data: its name, its parameters and its functions."""

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from simulator.bots.parameters import ParameterType, read_parameter
from simulator.bots.source import BotSource, source_code_files
from simulator.errors import BadInputError, unknown
from simulator.typed_values import check_parameter

#: An author who misremembers a decision's name tends to write one of these verbs and nouns.
_VERBS = "choose|chose|chooses|choice|pick|select|decide|on"
_NOUNS = {
    "choose_colour": ["colour", "color"],
    "choose_secure": ["secure", "securing", "smartie"],
    "choose_offer": ["offer", "trade", "trading"],
    "choose_counter": ["counter", "counteroffer"],
    "choose_accept": ["accept", "acceptance"],
}
_WITHOUT_VERB = {
    "setup": "setup",
    "acceptoffer": "choose_accept",
    "accepttrade": "choose_accept",
    "counteroffer": "choose_counter",
}


class Description(NamedTuple):
    """What a bot declares, in a form that a process can use without importing the bot."""

    name: str | None
    summary: str
    compiled: bool
    parameters: dict[str, frozenset[ParameterType]]  # the types that each takes
    defaults: dict[str, Any]  # a default that TOML cannot express is given as its repr
    ranges: dict[str, tuple[float, ...]]  # a compiled bot's default, min and max for each
    takes_any_parameter: bool
    functions: tuple[str, ...]
    methods: tuple[str, ...] | None  # None if the bot has no class

    def types_of(self, parameter: str) -> frozenset[ParameterType]:
        return self.parameters.get(parameter, frozenset())

    def parameter_name(self, written: str) -> str:
        """Return the bot's own spelling of a parameter, whatever letter case the user chose."""
        wanted = written.lower().replace("-", "_")
        matches = [name for name in self.parameters if name.lower() == wanted]
        return matches[0] if len(matches) == 1 else written

    def convert(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the parameters under the bot's own names, each read by the type of its default."""
        renamed = {self.parameter_name(written): value for written, value in given.items()}
        return {
            name: read_parameter(name, value, self.defaults.get(name), self.types_of(name))
            for name, value in renamed.items()
        }

    def check(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Return a copy of the parameters, or raise BadInputError if the bot does not take them."""
        checked = dict(parameters)
        for name, value in parameters.items():
            if name not in self.parameters and not self.takes_any_parameter:
                raise unknown("parameter", name, self.parameters)
            if name in self.ranges:
                checked[name] = check_parameter(name, value, *self.ranges[name])
        for name in self.parameters:
            if name not in self.defaults and name not in parameters:
                raise BadInputError(f"the parameter {name!r} has no default, so it must be given")
        return checked


def misnamed_functions(source: BotSource, description: Description) -> Iterator[str]:
    """Yield a warning for each function that seems meant for the game, which will never call it.

    A function that the bot's own code uses is a helper, whatever its name.
    """
    functions, methods = description.functions, description.methods
    seen_by_game = functions if methods is None else methods
    for name in dict.fromkeys((*(methods or ()), *functions)):
        intended = _intended_name(name)
        if intended is None or _is_used(name, source):
            continue
        if intended == "setup":
            if "setup" not in functions:
                yield f"{name} is never called; a function setup(), outside any class, would be"
        elif intended not in seen_by_game:
            if name in seen_by_game:
                yield f"{name} is never called; did you mean {intended}?"
            else:
                yield f"{name} is never called; {intended} must be a method"


def _intended_name(name: str) -> str | None:
    letters = name.lower().replace("_", "")
    if letters in _WITHOUT_VERB:
        return _WITHOUT_VERB[letters]
    if found := re.fullmatch(rf"(?:{_VERBS})(\w+?)s?", letters):
        decisions = {noun: decision for decision, nouns in _NOUNS.items() for noun in nouns}
        if nearest := difflib.get_close_matches(found[1], decisions, n=1, cutoff=0.78):
            return decisions[nearest[0]]
    return None


def _is_used(name: str, source: BotSource) -> bool:
    """Tell whether the name occurs in the code, outside comments and its own `def`."""
    use = re.compile(rb"(?m)^[^#\n]*(?<!def )\b%b\b" % name.encode())
    files = source_code_files(source.files, source.origin)
    return any(use.search(source.files[file]) for file in files)
