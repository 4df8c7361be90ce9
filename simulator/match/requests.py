"""A decision as the line of JSON that a program is sent. docs/programs.md describes it."""

import json
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.engine.core import state
from simulator.engine.kit.entries import STACKED
from simulator.game.choices import numbers_of
from simulator.game.deciders import arguments_for
from simulator.game.faces import FACES
from simulator.game.game import View
from simulator.game.moves import Moves
from simulator.game.notation import Offer, PlacedTile, Placement
from simulator.game.rules import Rules

_MOST = 9999  # of a coordinate or a score, either way
_FACES = np.array(FACES, "S4")
_FLAGS = np.array(["false", "true"], "S5")
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def request_for(view: View, options: Sequence[Any], more: dict[str, Any]) -> bytes:
    """`more` are further keys of the request."""
    phase, rules = view._table.now.phase, view.rules
    if phase in (state.COUNTER, state.ACCEPT):
        more = more | {"announced": arguments_for(view, options)[0]}
    if phase == state.PLACE:
        listed = _placements(view, options)
    elif phase == state.SECURE:
        listed = ",".join(map(_tile, options)).encode()
    else:
        plain = [each._asdict() if isinstance(each, Offer) else each for each in options]
        listed = _encode(plain)[1:-1].encode()
    trades = _trades(view) if rules.players == 3 else []
    seen = {
        "seat": view.seat,
        "side": view.side,
        "turn": view.turn,
        "hand": view.hand,
        "unseen": view.unseen,
        "known": view.known if trades else [()] * rules.players,
        "smarties": view.smarties,
        "hand_sizes": view.hand_sizes,
        "colours": view.colours,
        "scores": view.scores,
        "trades": trades,
    }
    head = _encode({"ask": view.phase, **more, "view": seen})[:-2]
    tiles = ",".join(map(_tile, view.tiles))
    return b'%b,"tiles":[%b],"rules":%b},"options":[%b]}\n' % (
        head.encode(),
        tiles.encode(),
        _rules(rules),
        listed,
    )


def _trades(view: View) -> list[dict[str, Any]]:
    past: Any = view._table.history
    turns = (turn for turn, seat in enumerate(past.trade_with[: view.turn + 1]) if seat >= 0)
    return [{"turn": turn, **trade._asdict()} for turn in turns if (trade := view._trade(turn))]


def _placements(view: View, options: Sequence[Placement]) -> bytes:
    """Hundreds of them, so they are written column by column into rows of one width."""
    moves = options
    if not isinstance(moves, Moves):
        numbers = numbers_of(view.rules, view._table, view._hand, options)
        numbers[[move.stacked for move in options]] += STACKED
        moves = Moves(numbers, view._table.now.left)
    scores, texts = view.scores_after(moves), _numbers()
    rows = np.repeat(_blank_row(view.rules.sides), len(moves)).view(_row_type(view.rules.sides))
    rows["face"], rows["stacked"] = _FACES[moves.face_number], _FLAGS.take(moves.stacked)
    rows["x"], rows["y"] = texts[moves.x], texts[moves.y]
    for side in range(view.rules.sides):
        rows[str(side)] = texts[scores[:, side]]
    return rows.tobytes().translate(None, b"\0")[:-1]


def _fields(sides: int) -> list[tuple[bytes, str, int]]:
    """The text before each value in a row, its name, and its width."""
    return [
        (b'{"face":"', "face", 4),
        (b'","x":', "x", 5),
        (b',"y":', "y", 5),
        (b',"stacked":', "stacked", 5),
        *((b"," if side else b',"scores":[', str(side), 5) for side in range(sides)),
    ]


@cache
def _blank_row(sides: int) -> NDArray[np.void]:
    row = b"".join(text + bytes(width) for text, _, width in _fields(sides)) + b"]},"
    return np.frombuffer(row, f"V{len(row)}")


@cache
def _row_type(sides: int) -> np.dtype[np.void]:
    fields = (((f"before {n}", f"S{len(text)}"), (n, f"S{w}")) for text, n, w in _fields(sides))
    return np.dtype([*(field for pair in fields for field in pair), ("end", "S3")])


@cache
def _numbers() -> NDArray[np.bytes_]:
    """Each number's text. The negative ones count from the end."""
    return np.roll(np.arange(-_MOST, _MOST + 1), -_MOST).astype("S5")


@lru_cache(maxsize=512)
def _tile(tile: PlacedTile) -> str:
    return _encode(tile._asdict())


@lru_cache(maxsize=16)
def _rules(rules: Rules) -> bytes:
    derived = {"sides": rules.sides, "turns": rules.turns, "order": rules.order}
    return _encode(rules.settings() | derived).encode()
