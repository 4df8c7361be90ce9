"""Every metric against a plain reading of its definition, game by game."""

import itertools
from collections import defaultdict
from statistics import fmean, pstdev

import numpy as np
import pytest

import simulator
from simulator.api import Rules
from tests.analysis.made_up import (
    COLOURS,
    MadeUp,
    luce_results,
    random_moves,
    round_robin,
    self_play,
    write_run,
)
from tests.analysis.printed import METRIC_NAMES

DEALS = 40


def made_up(rules):
    rng = np.random.default_rng(rules.players)
    seatings = self_play("ab", rules.sides) + round_robin("ab", rules.sides)
    shape = (DEALS, len(seatings))
    moves = random_moves(rng, shape, rules)
    scores = np.stack([moves[f"score_{side}"][..., -1] for side in range(rules.sides)], axis=2)
    scores = scores + [[bot == "a" for bot in seating] for seating in seatings] * np.array(5)
    best = scores == scores.max(axis=2, keepdims=True)
    side = np.arange(rules.players) % rules.sides
    neutral = rng.integers(0, 9, scores.shape) * (rules.sides == 2)
    seats = {
        "colour": rng.permuted(np.tile(COLOURS, (*shape, 1)), axis=2)[..., side],
        "start_hand": rng.choice(rules.tiles, (*shape, rules.players, rules.hand_size)),
        "smarties_left": rng.integers(0, 4, (*shape, rules.players)),
        "neutral_points": neutral[..., side],
        "largest_area": (scores - neutral)[..., side],
    }
    results = best / best.sum(axis=2, keepdims=True)
    forfeits = [(2, 0, 1), (17, len(seatings) - 1, 0)]
    return MadeUp(seatings, results, scores, rules, seats=seats, moves=moves, forfeits=forfeits)


def lead(scores, side):
    return scores[side] - max(score for other, score in enumerate(scores) if other != side)


def observations(seats, moves, rules):
    """(metric, key, value) for one game; a metric is the mean of its values."""
    sides = seats[: rules.sides]
    scores = [seat["score"] for seat in sides]
    yield "first_seat_result", None, seats[0]["result"]
    yield "draw_rate", None, sum(seat["result"] > 0 for seat in sides) > 1
    yield "mean_margin", None, sorted(scores)[-1] - sorted(scores)[-2]
    for seat in seats:
        yield "seat_result", seat["seat"], seat["result"]
        yield "seat_margin", seat["seat"], lead(scores, seat["side"])
        yield "mean_score", seat["seat"], seat["score"]
        yield "smarties_left", seat["seat"], seat["smarties_left"]
        for tile in set(rules.tiles):
            held = "with" if tile in seat["start_hand"] else "without"
            yield (held, seat["seat"]), tile, seat["result"]
    for seat in sides:
        yield ("colour", seat["side"], seat["bot"]), seat["colour"], seat["result"]
        yield "stratum", None, (seat["side"], seat["bot"])
        yield from ((name, None, seat[name]) for name in ("score", "neutral_points"))
        if " v " in seat["lineup"]:
            yield "bot_result", seat["bot"], seat["result"]
            yield "bot_margin", seat["bot"], lead(scores, seat["side"])
            best_opponent = max(other["score"] for other in sides if other["bot"] != seat["bot"])
            yield "lead", seat["bot"], seat["score"] - best_opponent
    yield "top_score", None, max(scores)
    own = [
        [m["face"].count(s["colour"][0].upper()) for m in moves if m["side"] == s["side"]]
        for s in sides
    ]
    richness = list(map(fmean, own))
    if richness.count(max(richness)) == 1:
        lucky = sides[richness.index(max(richness))]
        yield ("lucky", lucky["side"]), None, lucky["result"]
    yield "game_length", None, len(moves)
    for move in moves:
        yield "mean_legal", None, move["legal"]
        yield "waived_rate", None, move["waived"]
        yield "legal_by_turn", move["turn"], move["legal"]
        yield "stacks_by_turn", move["turn"], move["stacked"]
        yield "secures_by_turn", move["turn"], move["secured"] is not None
        for _ in range(move["stacked"] + (move["secured"] is not None)):
            yield "late_smarties", None, move["turn"] + 1 > 0.75 * rules.turns
    yield "opening_result", moves[0]["face"], seats[0]["result"]
    yield "stacks", None, sum(move["stacked"] for move in moves)
    yield "secures", None, sum(move["secured"] is not None for move in moves)
    if rules.players == 3:
        yield "trades_offered", None, sum(move["trade_done"] is not None for move in moves)
        yield "trades_done", None, sum(move["trade_done"] is True for move in moves)

    ends = [move for move in moves if move["seat"] == rules.players - 1]
    rounds = [[move[f"score_{side}"] for side in range(rules.sides)] for move in ends]
    leaders = []
    for number, running in enumerate(rounds, 1):
        yield "first_seat_lead", number, lead(running, 0)
        yield "first_seat_edge", number, running[0] - fmean(running[1:])
        if running.count(max(running)) == 1:
            leaders.append(running.index(max(running)))
            yield "leader_result", number, sides[leaders[-1]]["result"]
    yield "lead_changes", None, sum(a != b for a, b in itertools.pairwise(leaders))
    for winner in (seat["side"] for seat in sides if seat["result"] == 1):
        leads = [lead(running, winner) for running in rounds]
        yield from (("winner_lead", number, points) for number, points in enumerate(leads, 1))
        yield "comeback_rate", None, leads[len(leads) // 2 - 1] < 0
        yield "mean_comeback", None, max(0, -min(leads))
        stays = (n for n in range(len(leads) + 1) if all(points > 0 for points in leads[n:]))
        yield "decisive_round", None, next(stays) + 1


def by_hand(games, rules):
    seen = defaultdict(list)
    for seats, moves in games:
        for name, key, value in observations(seats, moves, rules):
            seen[name, None if key is None else str(key)].append(value)
    strata = seen.pop(("stratum", None))
    means = {key: fmean(values) for key, values in seen.items()}
    results = [means["seat_result", str(side)] for side in range(rules.sides)]
    means["seat_gap", None] = max(results) - min(results)
    means["score_spread", None] = pstdev(seen["score", None])
    means["relative_margin", None] = means["mean_margin", None] / means["top_score", None]
    means["lucky_result", None] = fmean(means[("lucky", n), None] for n in range(rules.sides))
    if rules.sides == 2:
        means["neutral_share", None] = means["neutral_points", None] / means["score", None]
    for tile in set(rules.tiles):
        if all((("with", seat), tile) in means for seat in range(rules.players)):
            means["tile_effect", tile] = fmean(
                means[("with", seat), tile] - means[("without", seat), tile]
                for seat in range(rules.players)
            )
    for colour in COLOURS:
        means["colour_result", colour] = fmean(means[("colour", *own), colour] for own in strata)
    if ("bot_result", "a") in means:
        a, b = means["bot_result", "a"], means["bot_result", "b"]
        means["skill", "a"] = a / (a + b)
        for bot in "ab":
            means["skill_margin", bot] = means["lead", bot] / pstdev(seen["lead", bot])
    return {key: value for key, value in means.items() if key[0] in METRIC_NAMES}


@pytest.mark.parametrize(
    "rules", [Rules(unplayed_tiles=1), Rules(players=3, deck="two-kind"), Rules(players=4)]
)
def test_every_metric_equals_its_plain_reading(tmp_path, rules):
    run = simulator.open_run(write_run(tmp_path, made_up(rules), part_deals=15, schedule="all"))
    moves = run.moves.collect().rows_by_key("game_id", named=True)
    lineups = defaultdict(list)
    for game, seats in run.scores.collect().rows_by_key("game_id", named=True).items():
        if seats[0]["score"] is not None:
            lineups[seats[0]["lineup"]].append((seats, moves[game]))

    table = run.balance()
    for lineup, games in lineups.items():
        rows = table.filter(lineup=lineup).to_dicts()
        found = {(row["metric"], row["key"]): row["value"] for row in rows}
        assert found == pytest.approx(by_hand(games, rules))
        with_intervals = [row for row in rows if row["low"] is not None]
        bare = {row["metric"] for row in rows if row["low"] is None}
        assert bare <= {
            "colour_result",
            "tile_effect",
            "opening_result",
            "lucky_result",
        }  # some keys are rare
        assert all(row["low"] <= row["value"] <= row["high"] for row in with_intervals)
        assert {row["games"] for row in rows} == {len(games)}
    assert table.unique("lineup")["forfeits"].sum() == 2
    elsewhere = {"neutral_share"} if rules.players == 3 else {"trades_offered", "trades_done"}
    assert METRIC_NAMES - set(table["metric"]) == {
        "luck",
        "house_points",
        "smarties_gained",
        "house_waived",
        *elsewhere,
    }


WIN, LOSS = (1, 0), (0, 1)


@pytest.mark.parametrize(
    ("deals", "shares"),
    [
        ([[WIN] * 4, [LOSS] * 4], [1, 0, 0]),
        ([[WIN, LOSS, WIN, LOSS]], [0, 1, 0]),
        (list(itertools.product([WIN, LOSS], repeat=4)), [0, 0, 1]),
    ],
)
def test_luck_goes_to_its_one_source(tmp_path, deals, shares):
    made = MadeUp(round_robin("ab"), deals * 100, repeats=2, forfeits=[(0, 1, 0)])
    luck = simulator.open_run(write_run(tmp_path, made, part_deals=700)).balance("luck")
    assert luck["key"].to_list() == ["deal", "seating", "rest"]
    assert luck["value"].to_list() == pytest.approx(shares, abs=0.002)


def test_a_colour_does_not_inherit_the_advantage_of_the_seat_that_picks_it(tmp_path):
    rng, deals = np.random.default_rng(0), 6000
    picks = np.array([("milk", "dark"), ("white", "dark"), ("dark", "milk"), ("milk", "white")])
    colours = picks[rng.choice(4, (deals, 1), p=[0.35, 0.35, 0.15, 0.15])]
    results = luce_results(rng, np.log([[0.3, 0.7]]), deals)
    run = simulator.open_run(
        write_run(tmp_path, MadeUp(self_play("a"), results, seats={"colour": colours}))
    )
    assert run.sql("SELECT AVG(result) FROM scores WHERE colour = 'dark'").item() > 0.6
    assert run.balance("colour_result")["value"].to_list() == pytest.approx([0.5] * 3, abs=0.025)
