"""Rules that give smarties, end the game or set the order, from a run to all that reads it."""

import json
import pickle
import random
import sys

import polars as pl
import pytest

import simulator
from simulator import HouseRuleError, api
from simulator.api import Game, Rules
from tests.commands import rows, schokoly
from tests.engine.helpers import built_in, plain, play
from tests.house_rules.helpers import PROBE, PROBE_ORDER, rule_in
from tests.play_page.client import SEEDED, serving

ALL_THREE = """
def smarties_gained(table, move):
    return 1 if table.rank_at(move.x, move.y) == 0 and not move.stacked else 0

def game_over(table, target=25):
    return table.score(0, table.turn) >= target or table.score(1, table.turn) >= target

def starting_seat(table):
    return 0 if table.score(0, table.turn) >= table.score(1, table.turn) else 1
"""
KEYS = {"seed": 1, "workers": 0, "progress": False}
SHIPPED = ["leader_begins", "target_score:target=25", "smartie_back:points=3"]


@pytest.fixture(scope="module", params=[2, 3, 4])
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("effects")
    rules = {"house_rules": [rule_in(folder, ALL_THREE)], "shared_smarties": True, "smarties": 4}
    return simulator.run(
        bots=["thrifty", "random:secure=0.5"],
        schedule="all",
        players=request.param,
        rules=rules,
        games=200,
        out=folder / "run",
        **KEYS,
    )


def test_the_records_verify_and_give_positions(run):
    moves, players = run.moves.collect(), run.variants.collect()["players"][0]
    lengths = moves["game_id"].value_counts()["count"]
    assert lengths.min() < 30 < lengths.max() and moves["gained"].sum() > 0
    assert (moves["seat"] != moves["turn"] % players).any()
    assert schokoly("verify", run.path, "--trust").status == 0
    trusted = simulator.open_run(run.path, trust=True)
    placements = sum((batch["phase"] == api.PLACE).sum() for batch in trusted.positions())
    assert placements == len(moves)


def test_metrics_follow_each_games_own_length(run):
    names = "game_length mean_legal legal_by_turn late_smarties smarties_gained first_seat_lead"
    table = run.balance(names.split()).filter(lineup="thrifty")
    ids = run.games.filter(lineup="thrifty").select("game_id")
    moves = run.moves.join(ids, on="game_id").collect()
    moves = moves.with_columns(length=pl.len().over("game_id").cast(pl.Int64))
    players, games = run.variants.collect()["players"][0], moves["game_id"].n_unique()
    spent = pl.col("stacked").cast(pl.Int64) + pl.col("secured").is_not_null()
    is_late = pl.col("turn") >= 3 * pl.col("length") // 4
    in_round_6 = moves.filter(pl.col("turn") // players == 5).group_by("game_id").last()
    lead = pl.col("score_0") - pl.max_horizontal("score_1", "score_2")
    expected = {
        ("game_length", None): len(moves) / games,
        ("mean_legal", None): moves["legal"].mean(),
        ("legal_by_turn", "16"): moves.filter(turn=16)["legal"].mean(),
        ("late_smarties", None): moves.select((spent * is_late).sum() / spent.sum()).item(),
        ("smarties_gained", None): moves["gained"].sum() / games,
        ("first_seat_lead", "6"): in_round_6.select(lead.mean()).item(),
    }
    found = {(row["metric"], row["key"]): row["value"] for row in table.to_dicts()}
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    assert not run.balance().is_empty()


def test_a_replay_needs_no_trust_to_show_the_order_the_gains_and_the_end(run):
    scores = run.scores.filter(lineup="thrifty").collect()
    for game_id in scores["game_id"].unique()[:2]:
        trusted = run.game(game_id, trust=True)
        course = run.game(game_id).without_house_rules()
        for turn, shown in zip(range(trusted.turns + 1), course, strict=True):
            real = trusted.after(turn)
            assert (shown.history, shown.smarties) == (real.history, real.smarties)
            assert (shown.hands, shown.over) == (real.hands, real.over)
    game_id, turns = run.moves.group_by("game_id").len().collect().sort("len", "game_id").row(0)
    assert f"ends the game after {turns} tiles" in schokoly("replay", run.path, game_id).out


def test_the_report_and_a_review_know_the_length(tmp_path):
    rules = {"house_rules": SHIPPED}
    run = simulator.run(bots=["thrifty"], rules=rules, games=100, out=tmp_path / "run", **KEYS)
    page = run.report().html
    assert "A game lasts" in page and "last quarter of a game" in page and "of 48 turns" not in page
    assert "gains 1 smartie" in page and "unless a house rule ends it sooner" in page
    review, game = run.review(0, worlds=2).table, run.game(0)
    assert review["seat"].to_list() == [row["seat"] for row in game.moves]
    assert review["chance"][-1] == game.scores[game.moves[-1]["seat"]]["result"]


def test_without_moves_the_length_is_not_guessed(tmp_path):
    config = {"bots": ["random"], "sweep": {"rules.house_rules": [[], ["target_score"]]}}
    run = simulator.sweep(config, games=20, record="scores", out=tmp_path / "run", **KEYS)
    assert run.balance(["game_length"]).select("variant", "value").rows() == [(0, 48)]


def test_a_sample_a_copy_and_a_pickle_keep_the_order():
    game, rng = Game(Rules(house_rules=["leader_begins"], unplayed_tiles=30)), random.Random(1)
    while game.seat_on(game.turn) == game.turn % 2:
        game.play(rng.choice(game.moves()))
    for other in (game.copy(), game.view().sample(rng), pickle.loads(pickle.dumps(game))):
        assert list(map(other.seat_on, range(20))) == list(map(game.seat_on, range(20)))
        other.play_out(rng)
        assert [turn.seat for turn in other.history].count(0) == 9


def test_the_environment_ends_with_the_game():
    env = simulator.env({"house_rules": SHIPPED}, bots={1: "greedy"})
    env.reset(seed=1)
    for agent in env.agent_iter():
        observation, reward, is_over, _, info = env.last()
        env.step(None if is_over else env.action_space(agent).sample(observation["action_mask"]))
    assert max(info["scores"]) >= 25 and env.view().turn < 48 and reward in (0, 0.5, 1)


def test_a_program_is_told_who_plays_next(tmp_path):
    (bot := tmp_path / "bot").write_text(
        f"#!{sys.executable}\nimport json, sys\nfor line in sys.stdin:\n"
        "    view = (request := json.loads(line))['view']\n"
        "    assert view['next_seats'][0] == view['seat']\n"
        "    print(0 if request['ask'] in ('place', 'colour') else 'null', flush=True)\n"
    )
    bot.chmod(0o700)
    rules = {"house_rules": SHIPPED}
    run = simulator.run(bots=[str(bot), "random"], rules=rules, games=4, out=False, **KEYS)
    assert set(run.scores.collect()["end"]) == {"played"}
    assert run.moves.filter(pl.col("seat") != pl.col("turn") % 2).collect().height


def test_a_person_plays_to_an_early_end(tmp_path):
    setting = f"rules.house_rules={json.dumps(SHIPPED)}"
    with serving("--out", tmp_path / "run", *SEEDED, "--bot", "greedy", "--set", setting) as game:
        assert "ends the game after" in json.dumps(game.play_out()[-1])
    assert len(rows(tmp_path / "run", "moves")) < 48
    assert schokoly("verify", tmp_path / "run").status == 0


def checks_its_previews(table, hand, mind):
    """Place at random, but forfeit unless the previews say what a draft then shows."""
    placement = api.nth_placement(table, hand, api.draw(mind, api.legal_count(hand)))
    fan = api.fan_of(table, api.faces_in(hand))
    at = api.lowest_bit(api.bits_of(fan.faces == api.face_in(placement)))
    site, wanted = api.survey(table, mind, api.spot_in(placement), False), api.spread(-1)
    gained = api.lane(api.smarties_gained_after(table, site, fan, wanted), at)
    ends = api.lane(api.would_end_after(table, site, fan, wanted), at) != 0
    starter = api.lane(api.next_starter_after(table, site, fan, wanted), at)
    draft, seat = api.draft_of(table, mind, 0), api.seat(hand)
    api.place(draft, placement)
    after, paid = api.table_of(draft), api.is_stack(table, api.spot_in(placement))
    is_right = api.smarties(after, seat) == api.smarties(table, seat) - paid + gained
    is_right &= (ends == api.would_end(after)) & (starter == api.next_starter(after))
    return placement if is_right else api.NONE


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_compiled_bots_previews_come_true(players):
    bot = plain("checker", choose=api.compiled(checks_its_previews))
    for house_rules in ([*SHIPPED, "target_score:target=9"], [PROBE, PROBE_ORDER]):
        played = play([bot], 10, Rules(players=players, house_rules=house_rules))
        assert played.faults == [] and played.moves.gained.any() and played.turns.min() < 48


def test_expert_takes_a_win_that_a_rule_offers():
    rules, rng = Rules(house_rules=["target_score:target=25"]), random.Random(1)
    expert, offered = api.load_bot("expert:learn=false"), 0
    for deal in range(6):
        game = Game(rules, deal=deal)
        while not game.over:
            view, could_win = game.view(), False
            if game.phase == "place" and game.turn > 1:
                scores = view.scores_after(view.moves())
                own, rival = scores[:, view.side], scores[:, 1 - view.side]
                could_win = ((own >= 25) & (own > rival)).any()
            game.answer(expert.decide(view, rng))
            if could_win:
                offered += 1
                assert game.scores[view.side] >= 25 and game.results[view.side] == 1
    assert offered >= 5


def test_a_forfeit_takes_back_the_gain_of_the_unfinished_turn(tmp_path):
    def choose_secure(view, tiles, rng):
        return "nothing" if view.turn == 4 else None

    rules = Rules(house_rules=[rule_in(tmp_path, "def smarties_gained(table, move): return 2")])
    bot = plain(choose=lambda view, moves, rng: moves[0], choose_secure=choose_secure)
    played = play([bot], 1, rules)
    assert played.seats.smarties_left.tolist() == [8, 10]


BAD = """
def smarties_gained(table, move, how=0):
    return -1 if how == 1 and table.turn == 9 else 0

def starting_seat(table, how=0):
    return table.players if how == 2 and table.turn == 9 else 0

def game_over(table, how=0):
    if table.turn != 9 or how < 3:
        return False
    if how == 4:
        return table.move(10).stacked
"""


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        (1, "smarties_gained returned -1, and must return a whole number from 0 up"),
        (2, "starting_seat returned 2, and must return a seat"),
        (3, "game_over returned None, and must return True or False"),
        (4, "table.move takes a turn that has been played"),
    ],
)
def test_a_bad_answer_names_the_rule_and_the_turn(tmp_path, how, cause):
    rules = Rules(house_rules=[f"{rule_in(tmp_path, BAD)}:how={how}"])
    for bot in ("random", "expert"):
        with pytest.raises(HouseRuleError, match=f"mine:how={how} .* turn 9 of game 0: .*{cause}"):
            play([built_in(bot)], 1, rules)
