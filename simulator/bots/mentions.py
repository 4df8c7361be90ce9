"""What a bot may give to `load_bot`, read from its code without running it."""

import ast
import pickletools
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from simulator.bots.source import IN_MEMORY, BotSource

_LOAD = "load_bot"


class Mention(NamedTuple):
    target: str
    is_sure: bool  # it stands in the call itself


def target_in(text: str) -> str:
    """Without the parameters, which may be cut short in a piece of an f-string."""
    return re.split(r":(?![^:=]*/)", text, maxsplit=1)[0].strip()


def mentions_in(source: BotSource) -> list[Mention]:
    """Nothing unless it calls `load_bot`; then every text, since any may reach the call."""
    suffix = ".pickle" if source.origin == IN_MEMORY else ".py"
    code = [data for name, data in source.files.items() if name.lower().endswith(suffix)]
    if source.entry.is_program or not any(_LOAD.encode() in data for data in code):
        return []
    read = _in_pickle if source.origin == IN_MEMORY else _in_code
    found = (mention for data in code for mention in read(data))
    return sorted({each for each in found if 0 < len(each.target) < 1000})


def _in_pickle(data: bytes) -> Iterator[Mention]:
    for _, value, _ in pickletools.genops(data):
        if isinstance(value, str):
            yield Mention(target_in(value), False)


def _in_code(data: bytes) -> Iterator[Mention]:
    with warnings.catch_warnings(action="ignore"):  # they are given when it is imported
        tree = ast.parse(data)
    for node in ast.walk(tree):
        match node:
            case ast.Constant(str(text)):
                yield Mention(target_in(text), False)
            case ast.Call(ast.Name(name) | ast.Attribute(_, name), [ast.Constant(str(text)), *_]):
                if name == _LOAD:
                    yield Mention(target_in(text), True)
