"""Fit the weights of `expert` by self-play, starting from the score alone.

    python -m training.fit_expert [PROFILE...]

A bot only ever compares the moves of one position, so that is what is fitted. At each turn of a
game, several *siblings* (good moves, some with a smartie or a tile changed as well) are each played
a few turns on with the same hidden tiles, and valued there by the weights so far. The differences
in value are regressed on the differences in features. Regressing across positions instead mistakes
the reasons for which a smartie was spent for its worth.

It rewrites strategies/expert_weights.json, for the given profiles, such as "3 players", or for all.
"""

import json
import re
import sys
from ctypes import c_int32
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from simulator import api
from simulator.engine.core import state, tiles, turns
from simulator.engine.kit.mind import Mind
from simulator.engine.native.compiler import EntryPoint
from simulator.engine.native.structs import Row, Struct, clear, struct
from simulator.game.notation import settings_of
from strategies import _features as f
from strategies import _full, _planning, _quick, _weights
from strategies._weights import KNOTS

SEED = 20_261_225  # strength is measured on other seeds
ROUNDS = (160, 160, 160, 160, 160, 320, 320, 320, 640, 1600)  # games in each
SIBLINGS = 8
SHORTLIST = 32
HORIZON = 6  # turns, and on to the seat's next
MEMORY = 0.5  # how much of its weight a round's evidence keeps in the next
SMOOTHING = 30.0  # how hard the weights of neighbouring knots are drawn together
BASES: dict[str, dict[str, Any]] = {
    "2 players": {},
    "3 players": {"players": 3},
    "4 players": {"players": 4},
    "no neutral scoring": {"neutral_scoring": False},
}
#: Most games have the default rules. The rest keep the weights sensible away from them.
VARIANTS: list[dict[str, Any]] = [
    *[{}] * 4,
    {"deck": "two-kind"},
    {"deck": "three-kind"},
    {"smarties": 24, "unplayed_tiles": 1},
    {"smarties": 6, "unplayed_tiles": 1},
]

Floats = NDArray[np.float64]


@struct
class Trainer(Struct):
    fitted: Annotated[Row[int], c_int32 * (len(f.PROFILES) * f.MOST_TURNS * 2 * f.COUNT)]
    game: state.World
    mind: Mind


@api.kernel
def meddle(world: api.World, mind: Mind, weights: f.Weights) -> None:
    """Now and then, change what no placement can: anyone's smarties, or a tile kept."""
    table, now, kind = world.table, world.table.now, api.draw(mind, 12)
    hand, seat = world.hands[now.seat], api.draw(mind, table.rules.players)
    if kind < 2:
        now.smarties[seat] = max(now.smarties[seat] + 1 - 2 * kind, 0)
    elif kind == 2 and now.smarties[now.seat] > 0:
        spot = _full.worth_now(table, hand, mind, weights, True)[1].spot
        if spot != api.NONE:
            turns.secure_tile(table, api.turn_under(table, spot, api.draw(mind, 4)))
    elif kind < 5 and hand.tiles.size and world.drawn < table.rules.turns:
        kept, at = api.draw_bit(mind, hand.tiles.types), table.rules.turns - 1
        tiles.take(hand.tiles, kept)
        tiles.put(hand.tiles, world.pile[at])
        world.pile[at] = kept


@api.kernel
def try_sibling(trainer: Trainer, placement: int, row: Row[int]) -> None:
    """Fill a row with the features after a placement, and then its value."""
    mind, seat = trainer.mind, trainer.game.table.now.seat
    world = api.copy_of(trainer.game, mind, 0)
    table, hand = world.table, world.hands[seat]
    weights, outlook = f.weights_for(trainer.fitted, table), _full.outlook_for(table, hand)
    tiles.take(hand.tiles, api.tile_of(api.face_in(placement)))
    turns.play_tile(table, placement)
    table.now.phase = api.SECURE
    meddle(world, mind, weights)
    clear(row)
    _full.describe(row, table, hand, mind, weights, outlook, api.NONE, True)
    horizon = api.turn(table) + HORIZON
    while horizon < table.rules.turns and api.seat_on(table, horizon) != seat:
        horizon += 1
    _planning.play_until(world, mind, trainer.fitted, api.NONE, horizon)
    if api.phase(table) == api.OVER:
        row[f.COUNT] = api.lead_now(table, api.side_of(table, seat)) * f.POINT
    else:
        best = api.scratch()
        _planning.rank(table, hand, mind, f.weights_for(trainer.fitted, table), True, best, 1)
        row[f.COUNT] = _quick.worth_in(best[0])


def self_play(trainer: Trainer, rules: state.Settings, deal: int, seen: NDArray[np.int64]) -> None:
    """Play a game, and write a row for each sibling of each turn."""
    game, table, mind = trainer.game, trainer.game.table, trainer.mind
    turns.shuffle_deck(game, rules, SEED, deal)
    turns.start_game(game, rules)
    listed, row = api.scratch(), api.scratch()
    while api.phase(table) != api.OVER:
        hand, weights = game.hands[table.now.asked], f.weights_for(trainer.fitted, table)
        choice = api.NONE
        if api.phase(table) == api.COLOUR:
            choice = _planning.best_colour(table, hand, mind, weights, True)
        elif api.phase(table) == api.PLACE:
            choice = _planning.best_placement(table, hand, mind, weights, True, 4)
        if api.phase(table) == api.PLACE and api.turn(table) >= 2:
            count = _quick.shortlist(table, hand, mind, weights, True, listed, SHORTLIST)
            for sibling in range(SIBLINGS):
                near_the_top = _quick.choice_in(listed[api.draw(mind, 1 + api.draw(mind, count))])
                try_sibling(trainer, near_the_top if sibling else choice, row)
                for i in range(f.COUNT + 1):
                    seen[(api.turn(table) * SIBLINGS + sibling) * (f.COUNT + 1) + i] = row[i]
        turns.answer(game, choice)


play = EntryPoint(self_play, key=None)


def blend(turns_left: int) -> Floats:
    """How much each knot counts with so many turns left."""
    return np.array([np.interp(turns_left, KNOTS, row) for row in np.eye(len(KNOTS))])


def solve(moments: Floats, columns: int) -> Floats:
    """Weights by knot for the first so many features, from each turn's sums of products."""
    knots = len(KNOTS)
    left, right = np.zeros((knots * columns,) * 2), np.zeros(knots * columns)
    for turns_left, sums in enumerate(moments):
        share = blend(turns_left)
        left += np.kron(np.outer(share, share), sums[:columns, :columns])
        right += np.kron(share, sums[:columns, -1])
    steps = np.diff(np.eye(knots), axis=0)[1:]  # the last turn stands apart: its worth is exact
    left += SMOOTHING * np.kron(steps.T @ steps, np.eye(columns)) + np.eye(len(right))
    weights = np.zeros((knots, f.COUNT))
    weights[:, :columns] = np.linalg.solve(left, right).reshape(knots, columns)
    weights[0] = score_alone()[0]
    return weights


def score_alone() -> Floats:
    weights = np.zeros((len(KNOTS), f.COUNT))
    weights[:, [f.OWN_AREA, f.LEADING_RIVAL, f.NEUTRAL]] = 1, -1, 1
    return weights


def as_data(quick: Floats, full: Floats) -> dict[str, dict[str, list[int]]]:
    return {
        kind: {
            name: np.rint(column * f.POINT).astype(int).tolist()
            for name, column in zip(f.NAMES, weights.T, strict=True)
            if np.rint(column * f.POINT).any()
        }
        for kind, weights in (("quick", quick), ("full", full))
    }


def fit(profile: str, rounds: tuple[int, ...] = ROUNDS) -> dict[str, dict[str, list[int]]]:
    trainer, quick, full = Trainer.allocate(), score_alone(), score_alone()
    moments, deal = np.zeros((max(KNOTS) + 1, f.COUNT + 1, f.COUNT + 1)), 0
    for number, games in enumerate(rounds):
        flat = _weights.flattened(dict.fromkeys(f.PROFILES, as_data(quick, full)))
        np.ctypeslib.as_array(trainer.fitted)[:] = list(flat)
        moments *= MEMORY
        for settings in VARIANTS:
            rules = api.Rules(**BASES[profile], **settings)
            seen = np.zeros((games // len(VARIANTS), rules.turns, SIBLINGS, f.COUNT + 1), np.int64)
            for game in seen:
                play(trainer, settings_of(rules), deal := deal + 1, game.ravel())
            for turn in range(2, rules.turns):
                siblings = seen[:, turn] / ([1] * f.COUNT + [f.POINT])
                rows = np.vstack(siblings - siblings.mean(1, keepdims=True))
                moments[rules.turns - 1 - turn] += rows.T @ rows
        quick, full = solve(moments, f.QUICK_COUNT), solve(moments, f.COUNT)
        print(f"{profile}: round {number + 1} of {len(rounds)}", file=sys.stderr)
    return as_data(quick, full)


def main() -> None:
    for profile in sys.argv[1:] or f.PROFILES:
        fresh = fit(profile)
        text = json.dumps({**_weights.load(), profile: fresh}, indent=1)
        _weights.FILE.write_text(re.sub(r"\s+(?=[-\d\]])", " ", text) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
