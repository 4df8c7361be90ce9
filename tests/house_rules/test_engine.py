"""The engine and the bots obey turn orders and house rules, and agree with reference.py."""

import pickle
import random
import subprocess
import sys
from dataclasses import replace

import pytest

from simulator import BadInputError, api
from simulator.api import Game, IllegalMoveError, Rules
from simulator.game.faces import COLOURS, FACES
from simulator.game.house_rules import SHIPPED_DIGESTS, HouseRule, shipped_rule_files
from simulator.game.replays import replay_games
from tests.engine.helpers import built_in, columns_of, plain, play
from tests.engine.reference import Reference
from tests.engine.test_reference import play_and_compare
from tests.house_rules import probe
from tests.house_rules.helpers import PROBE, PROBE_ORDER, probes_in, random_house, rule_in

SMALL_DECK = {"DDDM": 3, "MMWW": 3, "DMWD": 3, "WWWD": 3, "DMMD": 2}


@pytest.mark.parametrize("seed", range(6))
def test_the_reference_agrees_over_random_orders_and_rules(seed):
    rng = random.Random(seed)
    for _ in range(8):
        play_and_compare(random_house(rng, probing=False), rng)
    rules = random_house(rng, probing=True)
    play_and_compare(rules, rng, others=probes_in(rules))


def test_a_kind_may_have_more_areas_than_a_vector_has_lanes():
    rules = Rules(deck={"DMMD": 30, "DWWD": 30}, hand_size=1, house_rules=["more_areas:count=99"])
    game = play_and_compare(rules, random.Random(1))
    assert game.for_points().area_count(1) > 32


def replay_on_reference(rules, played):
    """Replay a game on the reference. Yield (reference, legal moves, move) before each turn."""
    reference, moves = Reference(rules.settings(), rules.turns, probes_in(rules)), played.moves
    hands = played.seats.start_hand.reshape(rules.players, -1)
    hands = [[FACES[face] for face in hand] for hand in hands]
    waived, forbade = [0] * rules.players, [False] * rules.players
    for turn in range(played.turns[0]):
        seat, face = reference.seat_on(turn), FACES[moves.face[turn]]
        move = (face, int(moves.x[turn]), int(moves.y[turn]), bool(moves.stacked[turn]))
        legal, no_match = reference.placements(seat, hands[seat])
        assert (moves.seat[turn], moves.legal[turn]) == (seat, len(legal))
        assert moves.waived[turn] == no_match
        waived[seat] += reference.house_waived
        forbade[seat] |= reference.house_forbade
        yield reference, legal, move
        hands[seat].remove(next(tile for tile in hands[seat] if face in api.rotations(tile)))
        if moves.drawn[turn] >= 0:
            hands[seat].append(FACES[moves.drawn[turn]])
        reference.place(seat, *move)
        if turn < 2:
            reference.pick(COLOURS[played.seats.colour[seat]])
        assert moves.gained[turn] == reference.gained
        assert reference.end_turn() == (turn == played.turns[0] - 1)
    assert played.seats.score[: rules.sides].tolist() == reference.scores()
    assert played.seats.house_waived.tolist() == waived
    assert (played.seats.house_forbade != 0).tolist() == forbade


@pytest.mark.parametrize("seed", range(4))
def test_greedy_finds_the_best_lead_and_its_records_are_right(seed):
    rng = random.Random(seed)
    for probing in (False, False, False, True):
        rules = random_house(rng, probing=probing)
        order = "clockwise" if rules.rules_with("starting_seat") else "snake"
        unplayed = 2 * (order == "clockwise")
        rules = replace(
            rules, unplayed_tiles=unplayed, hand_size=1, deck=SMALL_DECK, turn_order=order
        )
        played = play([built_in("greedy")], 1, rules, seed)
        for reference, legal, move in replay_on_reference(rules, played):
            side = reference.seat_on(reference.placed) % rules.sides
            leads = {}
            for each in legal if reference.placed > 1 else [move]:
                scores = reference.scores(each)
                leads[each] = scores.pop(side) - max(scores)
            assert leads[move] == max(leads.values())


@pytest.mark.parametrize(
    ("bot", "parameters"),
    [
        ("random", {"secure": 0.3}),
        ("greedy", {}),
        ("thrifty", {"price": 1000}),
        ("expert", {}),
        ("expert", {"stack": False}),
        ("mcts", {"iterations": 4, "stack": False}),
        ("master", {"effort": 1}),
    ],
)
def test_no_built_in_bot_breaks_a_rule_and_the_records_replay(bot, parameters):
    rng = random.Random(2)
    for trial in range(30):
        rules = random_house(rng, probing=trial % 5 == 0)
        played = play([built_in(bot, **parameters)], 2, rules)
        assert played.faults == []
        assert columns_of(replay_games(rules, 1, [0, 1], played)) == columns_of(played)


def by_shores_and_sites(table, hand, mind):
    """Choose greedily from previews alone, with no code for house rules. Ties go to the first."""
    side, faces = api.side_of(table, api.seat(hand)), api.faces_in(hand)
    best, most = api.NONE, -30_000
    for start in range(0, api.shore_spots(table), api.WIDTH):
        shore = api.survey_shore(table, mind, start)
        for at in range(api.WIDTH):
            face = api.lane(faces, at)
            if face:
                scores = api.scores_after(table, shore, api.fan_of(table, api.spread(face)))
                fits = api.fits_shore(shore, face, api.match_waived(hand))
                leads = api.where(fits, api.lead_of(table, side, scores), -30_000)
                if api.highest(leads) > most:
                    most = api.highest(leads)
                    spot = api.open_spot(table, start + api.lowest_bit(api.bits_of(leads == most)))
                    best = api.placement_of(spot, face)
    stacks = api.smarties(table, api.seat(hand)) > 0
    for index in range(api.shore_spots(table), api.spot_count(table, stacks)):
        spot = api.open_spot(table, index)
        scores = api.scores_after(
            table, api.survey(table, mind, spot, False), api.fan_of(table, faces)
        )
        fits = api.legal_faces(table, index, faces, False)
        leads = api.where(fits, api.lead_of(table, side, scores), -30_000)
        if api.highest(leads) > most:
            most = api.highest(leads)
            best = api.placement_of(
                spot, api.lane(faces, api.lowest_bit(api.bits_of(leads == most)))
            )
    return api.nth_placement(table, hand, 0) if api.turn(table) == 0 else best


def test_the_previews_of_a_compiled_bot_include_the_house_rules():
    bot = plain("previewer", choose=api.compiled(by_shores_and_sites))
    for house in (["small_table:size=5", "more_areas:count=3"], ["stack_cooldown", PROBE]):
        rules = Rules(deck=SMALL_DECK, hand_size=2, house_rules=house)
        played = play([bot], 1, rules)
        assert played.faults == []
        for reference, legal, move in replay_on_reference(rules, played):
            sign = 1 - 2 * reference.seat_on(reference.placed)
            scores = {each: reference.scores(each) for each in legal if reference.placed}
            leads = {each: sign * (first - second) for each, (first, second) in scores.items()}
            assert not leads or leads[move] == max(leads.values())


def test_expert_plays_for_the_points_of_a_rule(tmp_path):
    text = "def points(table, side):\n    return 9 * (1 - side) * (table.right - table.left)"
    played = play([built_in("expert")], 4, Rules(house_rules=[rule_in(tmp_path, text)]))
    gains = (
        played.moves.score_0.reshape(4, -1)[:, 2:] - played.moves.score_0.reshape(4, -1)[:, 1:-1]
    )
    assert gains[:, ::2].mean() > 15 > 3 > gains[:, 1::2].mean()


def test_uncompiled_rules_give_the_same_games(monkeypatch):
    compiled = Rules(deck=SMALL_DECK, house_rules=[PROBE, "small_table:size=7"])
    monkeypatch.setenv("SCHOKOLY_UNCOMPILED_RULES", "1")
    in_python = Rules(deck=SMALL_DECK, house_rules=[PROBE, "small_table:size=7"])
    lines = []

    def tracer(frame, event, argument):
        lines.append(frame.f_code.co_filename)

    sys.settrace(tracer)
    try:
        played = play([built_in("greedy")], 1, in_python)
    finally:
        sys.settrace(None)
    assert str(PROBE) in lines
    assert columns_of(played) == columns_of(play([built_in("greedy")], 1, compiled))


def test_a_refused_move_names_the_rule_and_samples_obey_it():
    rules = Rules(house_rules=["calm_finish:turns=47", "small_table:size=30"])
    game, free, rng = Game(rules), Game(), random.Random(1)
    while not (stacks := [move for move in free.moves() if move.stacked]):
        game.play(move := rng.choice(game.moves()))
        free.play(move)
    with pytest.raises(IllegalMoveError, match="the house rule calm_finish:turns=47 forbids it"):
        game.play(stacks[0])
    for seat in (0, 1):
        sample = game.view(seat).sample(rng)
        sample.play_out(rng, greedy=seat)
        assert not any(tile.stacked for tile in sample.tiles)


def test_a_rules_functions_can_be_called_with_for_allowed_and_for_points():
    game, rng = Game(Rules(smarties=24, house_rules=[PROBE])), random.Random(3)
    free = Game(Rules(smarties=24))
    for _ in range(12):
        allowed = [m for m in free.moves() if not free.turn or probe.allowed(*free.for_allowed(m))]
        assert allowed == list(game.moves())
        game.play(move := rng.choice(allowed))
        free.play(move)
    assert game.house_points == tuple(probe.points(game.for_points(), side) for side in (0, 1))
    with pytest.raises(AttributeError):
        free.for_points().turn = 3


def test_a_pickled_game_and_view_obey_their_rules_in_another_process():
    game = Game(Rules(house_rules=[PROBE]))
    for _ in range(5):
        game.play(game.moves()[0])
    script = (
        "import pickle, sys; game, view = pickle.load(sys.stdin.buffer); "
        "print(view.scores_after(game.moves()).tolist())"
    )
    given = pickle.dumps((game, game.view()))
    done = subprocess.run([sys.executable, "-c", script], input=given, capture_output=True)
    assert done.stdout.decode().strip() == str(game.view().scores_after(game.moves()).tolist())


def test_the_shipped_rules_are_pinned():
    """Stored runs hold no copy of a shipped rule, so an edit to one must be deliberate."""
    assert {name: file.digest for name, file in shipped_rule_files().items()} == SHIPPED_DIGESTS
    assert [str(HouseRule.find(name)) for name in SHIPPED_DIGESTS] == [
        "calm_finish:turns=1",
        "leader_begins:rounds=48",
        "more_areas:count=2",
        "small_table:size=16",
        "smartie_back:points=8",
        "smartie_bonus:points=2",
        "stack_cooldown:turns=1",
        "target_score:target=40",
        "upper_level:extra=1",
    ]


def test_rules_that_play_alike_are_equal():
    assert Rules(turn_order=[0, 1, 0, 1]) == Rules()
    assert Rules(players=3, turn_order=[0, 1, 2, 2, 1, 0]).turn_order == "snake"
    assert Rules(house_rules=["more_areas", "Calm-Finish"]) == Rules(
        house_rules=["calm_finish:turns=1.0", "more_areas:count=2"]
    )
    assert replace(Rules(), players=3, smarties=12, handicap=None).order == (0, 1, 2)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"turn_order": [1, 0]}, r"must begin with each seat once, \[0, 1\]"),
        ({"turn_order": [0, 1, 2]}, "each seat in turn_order must be a whole number from 0 to 1"),
        ({"turn_order": [0, 1] * 49}, "up to 96 seats"),
        ({"turn_order": "snak"}, "did you mean 'snake'"),
        ({"turn_order": [0, 1] + [0] * 20}, "gives seat 1 only 3 of the 48 turns"),
        ({"house_rules": ["calm_finsh"]}, "did you mean 'calm_finish'"),
        ({"house_rules": ["calm_finish:turn=2"]}, "did you mean 'turns'"),
        ({"house_rules": ["calm_finish:turns=1.5"]}, "must be a whole number"),
        ({"house_rules": ["calm_finish:turns=many"]}, "must be a whole number"),
        ({"house_rules": ["calm_finish", "calm_finish:turns=1"]}, "is given twice"),
        ({"house_rules": [f"calm_finish:turns={n}" for n in range(31)]}, "the most is 30"),
        ({"house_rules": ["./nowhere.py"]}, "there is no house rule"),
        ({"house_rules": 3}, "must be a list"),
        ({"house_rules": ["leader_begins", PROBE_ORDER]}, "so probe_order cannot do that too"),
        ({"house_rules": ["leader_begins"], "turn_order": "snake"}, "must be clockwise"),
        ({"house_rules": ["leader_begins"], "unplayed_tiles": 1}, "47 turns are no multiple of 2"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(BadInputError, match=cause):
        Rules(**settings)
