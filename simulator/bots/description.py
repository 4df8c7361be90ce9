"""What a bot declares, as plain data: its name, its parameters and its functions."""

import difflib
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from simulator.bots.parameters import ARGUMENTS, ParameterType, read_arguments, read_parameter
from simulator.errors import BadInputError, unknown
from simulator.typed_values import check_parameter

#: An author who misremembers a decision's name tends to write one of these verbs and nouns.
_VERBS = "choose|chose|chooses|choice|pick|select|decide|on"
_NOUNS = {
    "choose": ["move", "place", "placement"],
    "choose_colour": ["colour", "color"],
    "choose_secure": ["secure", "securing", "smartie"],
    "choose_offer": ["offer", "trade", "trading"],
    "choose_counter": ["counter", "counteroffer"],
    "choose_accept": ["accept", "acceptance"],
}
_WITHOUT_VERB = {
    "setup": "setup",
    **dict.fromkeys(("choose", "chose", "chooses"), "choose"),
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
    is_program: bool = False
    outside: tuple[str, ...] = ()  # the outside files that importing it reads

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
            name: read_arguments(value)
            if self.is_program and name == ARGUMENTS
            else read_parameter(name, value, self.defaults.get(name), self.types_of(name))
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


def check_function_names(code: Sequence[bytes], description: Description) -> None:
    """Raise BadInputError if a function seems meant for the game, which will never call it.

    A function that the bot's own `code` uses is a helper, whatever its name.
    """
    functions, methods = description.functions, description.methods
    seen_by_game = functions if methods is None else methods
    for name in dict.fromkeys((*(methods or ()), *functions)):
        intended = _intended_name(name)
        if intended is None or intended in (functions if intended == "setup" else seen_by_game):
            continue
        if intended == "setup":
            advice = "a function setup(), outside any class, would be"
        elif name in seen_by_game:
            advice = f"did you mean {intended}?"
        else:
            advice = f"{intended} must be a method"
        if _is_unused(name, code):
            raise BadInputError(f"{name} is never called; {advice}")


def _intended_name(name: str) -> str | None:
    letters = name.lower().replace("_", "")
    if letters in _WITHOUT_VERB:
        return _WITHOUT_VERB[letters]
    if found := re.fullmatch(rf"(?:{_VERBS})(\w+?)s?", letters):
        decisions = {noun: decision for decision, nouns in _NOUNS.items() for noun in nouns}
        if nearest := difflib.get_close_matches(found[1], decisions, n=1, cutoff=0.78):
            return decisions[nearest[0]]
    return None


def _is_unused(name: str, code: Sequence[bytes]) -> bool:
    """Tell whether the code defines the function, and otherwise names it only in comments."""
    text = b"\n".join(code)
    is_defined = re.search(rb"\bdef +%b\b" % name.encode(), text)
    return bool(is_defined) and not re.search(rb"(?m)^[^#\n]*(?<!def )\b%b\b" % name.encode(), text)
