"""A decision as the line of JSON that a program is sent. docs/programs.md describes it."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from simulator.engine.core import state
from simulator.engine.kit import entries
from simulator.engine.kit.json_lines import JsonText, write_options, write_view
from simulator.game.choices import numbers_of
from simulator.game.deciders import arguments_for
from simulator.game.game import View
from simulator.game.notation import PHASES, Offer
from simulator.game.rules import Rules

_encode = json.JSONEncoder(separators=(",", ":")).encode
_NO_SCORES = np.zeros(0, np.int64)


class Requests:
    """Writes them, with memory that it uses again."""

    def __init__(self) -> None:
        self._text = JsonText.allocate()
        self._chars = memoryview(self._text).cast("B")[JsonText.chars.offset :]  # type: ignore[attr-defined]
        for function in (*entries.ALL, write_view, write_options):
            function.load()

    def line(self, view: View, options: Sequence[Any], seed: int, rest: bytes) -> bytes:
        """`rest` is from `keys`."""
        phase = view._table.now.phase
        if phase in (state.COUNTER, state.ACCEPT):
            rest += keys({"announced": arguments_for(view, options)[0]})
        write_view(self._text, view._table, view._hand)
        head = b'{"ask":"%b","seed":%d,%b%b"rules":%b},"options":[' % (
            PHASES[phase].encode(),
            seed,
            rest,
            bytes(self._chars[: self._text.end]),
            _rules(view.rules),
        )
        return b"".join((head, self._options(view, phase, options), b"]}\n"))

    def _options(self, view: View, phase: int, options: Sequence[Any]) -> bytes | memoryview:
        if phase == state.PLACE:
            scores = view.scores_after(options).ravel()
            numbers = numbers_of(view.rules, view._table, view._hand, options)
        elif phase == state.SECURE:
            numbers, scores = np.array([tile.turn for tile in options], np.int64), _NO_SCORES
        else:
            return b",".join(map(_option, options))
        write_options(self._text, view._table, numbers, scores)
        return self._chars[: self._text.end]


def keys(values: Mapping[str, Any]) -> bytes:
    return _encode(values)[1:-1].encode() + b","


@lru_cache(maxsize=512)
def _option(option: object) -> bytes:
    return _encode(option._asdict() if isinstance(option, Offer) else option).encode()


@lru_cache(maxsize=16)
def _rules(rules: Rules) -> bytes:
    derived = {"sides": rules.sides, "turns": rules.turns, "order": rules.order}
    return _encode(rules.settings() | derived).encode()
