"""The encoding, the environment, and positions from records."""

import random
import tracemalloc

import numpy as np
import polars as pl
import pytest

import simulator
from simulator import api
from simulator.api import Game, IllegalMoveError, Rules, encoding
from tests.bots.helpers import write
from tests.engine.helpers import random_rules

QUIETLY = {"workers": 0, "progress": False, "out": False, "seed": 5, "learn": False}


def any_action(position, rng):
    return rng.choice(np.flatnonzero(position["action_mask"]))


def reachable(view):
    """Return every choice that some page's mask offers, and the last page."""
    choices, page = set(), 0
    while True:
        mask = encoding.observe(view, page)["action_mask"]
        for action in np.flatnonzero(mask[: encoding.NEXT_PAGE]):
            choices.add(choice := encoding.choice_of(view, action, page))
            assert encoding.action_of(view, choice, page) == action
        if not mask[encoding.NEXT_PAGE]:
            return choices, page
        page += 1


@pytest.mark.parametrize("seed", range(6))
def test_the_mask_and_the_observation_agree_with_the_view(seed):
    rng = random.Random(seed)
    rules = random_rules(rng) if seed else Rules(players=3, house_rules=["stack_cooldown"])
    game = Game(rules, seed)
    while not game.over:
        view = game.view()
        if game.phase != "place" or game.turn % 6 == 0:
            assert reachable(view)[0] == set(game.options())
        seen = encoding.parts(encoding.observe(view)["observation"])
        letters = ["DMW"[kind - 1] for kind in seen["kinds"]]
        assert view.kind in (None, letters[0]) and seen["scores"][0] == view.scores[view.side]
        left, top, _, hidden = seen["window"].tolist()
        for area in view.areas() if not hidden else ():
            xs, ys = (np.array(list(area.cells)) - (left, top)).T
            assert seen["pieces"][letters.index(area.kind), ys, xs].all()
            assert (seen["area_size"][ys, xs] == len(area.cells)).all()
        assert seen["pieces"].sum() + hidden == sum(len(area.cells) for area in view.areas())
        faces = ["".join(letters[k - 1] for k in face.flat) for face in seen["faces"] if face.all()]
        assert set(faces) == {face for tile in view.hand for face in api.rotations(tile)}
        unseen = {min(api.rotations(face)): copies for face, copies in view.unseen.items()}
        assert seen["unseen"].tolist() == [unseen.get(tile, 0) for tile in encoding.TILES]
        assert seen["smarties"][0] == view.smarties[view.seat]
        game.answer(rng.choice(game.options()))


def test_a_seat_sees_nothing_hidden():
    game, rng = Game(Rules(players=3), seed=2), random.Random(2)
    while not game.over:
        for seat in range(3):
            true = encoding.observe(game.view(seat))
            guessed = encoding.observe(game.view(seat).sample(rng).view(seat))
            assert all(np.array_equal(true[name], guessed[name]) for name in true)
            assert true["action_mask"].any() == (seat == game.seat)
        game.answer(rng.choice(game.options()))


def stretcher(view, moves, rng):
    """Builds a road, at each end in turn."""
    return moves[(moves.x * (-1) ** view.turn - 100 * moves.stacked).argmax()]


def test_a_table_that_outgrows_the_window_is_paged():
    run = simulator.run(bots=[stretcher], games=1, **QUIETLY)
    view = run.game(0).view(46)
    choices, pages = reachable(view)
    assert choices == set(view.moves()) and pages >= 2
    assert encoding.parts(encoding.observe(view)["observation"])["window"][3] > 0
    with pytest.raises(ValueError, match="no page"):
        encoding.observe(view, pages + 1)
    assert encoding.NEXT_PAGE in replayed(run, Rules())

    def furthest(position, rng):
        return np.flatnonzero(position["action_mask"])[-1]

    assert api.Policy(furthest).decide(view, None) in choices


def replayed(run, rules):
    """Step the environment through a run's positions. Return the actions."""
    env, actions = simulator.env(rules), []
    batches = list(run.positions(batch_size=50))
    assert {len(batch["action"]) for batch in batches[:-1]} == {50}
    rows = ({name: b[name][i] for name in b} for b in batches for i in range(len(b["action"])))
    for game_id in range(run.games.collect().height):
        env.reset(seed=None if game_id else 5)
        results = {}
        for agent in env.agent_iter():
            position, reward, over, _, _ = env.last()
            if over:
                assert reward == results[agent]
                env.step(None)
                continue
            row = next(rows)
            assert (row["game_id"], row["turn"]) == (game_id, env.view().turn)
            assert agent == f"seat_{row['seat']}"
            assert all(np.array_equal(row[name], position[name]) for name in position)
            results[agent] = row["result"]
            actions.append(row["action"])
            env.step(row["action"])
    assert next(rows, None) is None
    return actions


@pytest.mark.parametrize("rules", [{"players": 3}, {"players": 4, "house_rules": ["calm_finish"]}])
def test_positions_match_the_environment(rules):
    run = simulator.run(bots=["random:trade=0.8,secure=0.2"], games=3, rules=rules, **QUIETLY)
    actions = np.array(replayed(run, rules))
    assert (actions < encoding.SECURES).sum() == run.moves.collect().height
    trades = run.moves.select(pl.col("trade_done").sum()).collect().item()
    assert (actions == encoding.ACCEPTS).sum() == trades


def test_positions_can_be_filtered_and_leave_out_forfeits():
    def flaky(view, moves, rng):
        return moves[0 if rng.random() > 0.02 else len(moves)]

    run = simulator.run(bots=[flaky, "greedy"], games=20, **QUIETLY)
    other = simulator.run(bots=["greedy", "random"], games=4, **QUIETLY | {"seed": 6})
    both = simulator.open_run(run.path, other.path, other.path)
    (batch,) = both.positions(1000, bots="greedy", phases="place")
    scores = both.scores.filter(bot="greedy", end="played").collect()
    assert 4 < len(scores) < 24
    for name in ("game_id", "seat", "result"):
        assert batch[name].tolist() == scores[name].to_numpy().repeat(24).tolist()
    for wrong, cause in (({"bots": "gredy"}, "greedy"), ({"batch_size": 0}, "from 1")):
        with pytest.raises(simulator.BadInputError, match=cause):
            run.positions(**wrong)
    with pytest.raises(simulator.BadInputError, match="only scores"):
        simulator.run(bots=["greedy"], games=1, record="scores", **QUIETLY).positions()


def test_positions_execute_a_stored_rule_only_with_trust(tmp_path):
    rule = write(tmp_path, {"flat.py": "def allowed(table, move):\n    return not move.stacked\n"})
    run = simulator.run(bots=["random"], games=1, rules={"house_rules": [rule]}, **QUIETLY)
    with pytest.raises(simulator.BadInputError, match="trust=True"):
        run.positions()
    (batch,) = run.positions(phases="place", trust=True)
    assert batch["action_mask"].sum(axis=1).tolist() == run.moves.collect()["legal"].to_list()


def test_positions_take_flat_memory():
    run = simulator.run(bots=["random"], games=300, **QUIETLY)
    next(run.positions())
    tracemalloc.start()
    size = sum(batch["action_mask"].nbytes for batch in run.positions(64))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 20


def test_an_illegal_action_changes_nothing():
    env = simulator.env(bots={1: "greedy"})
    env.reset(seed=1)
    rng = random.Random(1)
    while not env.terminations["seat_0"]:
        position = env.observe("seat_0")
        forbidden = np.flatnonzero(position["action_mask"] == 0)
        for action in (*rng.choices(forbidden, k=30), *forbidden[-120:], -1, 2**70, None, 0.0):
            with pytest.raises(IllegalMoveError):
                env.step(action)
        assert np.array_equal(env.observe("seat_0")["observation"], position["observation"])
        env.step(any_action(position, rng))
    assert env.rewards == {"seat_0": 0} and env.possible_agents == ["seat_0"]
    for bots in ({0: "greedy", 1: "greedy"}, {2: "greedy"}, ["greedy"]):
        with pytest.raises(simulator.BadInputError, match="seats 0 to 1"):
            simulator.env(bots=bots)


def test_a_policy_plays_in_a_tournament():
    run = simulator.run(bots=[api.Policy(any_action), "random"], games=6, players=3, **QUIETLY)
    assert run.scores.collect()["end"].unique().to_list() == ["played"]
    own = run.moves.filter(bot="any_action").collect()
    assert own["trade_with"].is_not_null().any() and own["secured"].is_not_null().any()
