import copy
import dataclasses
import json
import random
from collections import Counter

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import simulator
from simulator.analysis.evidence.review import Mean
from simulator.analysis.runs import Runs
from simulator.api import load_bot
from simulator.experiments.advice import hint
from simulator.experiments.chances import players_for
from simulator.experiments.review import Reviewer
from simulator.game.notation import TILE_OF_FACE, Offer
from simulator.game.recorded import Transcript
from simulator.game.rules import Rules
from tests.commands import refused, schokoly
from tests.report.browser import DESKTOP, PHONE, opened
from tests.report.hints import review_of_followed_hints

WORLDS = 8


def played(out, *bots, learn=True, games=2, **rules):
    keys = {"seed": 3, "workers": 0, "progress": False}
    return simulator.run(bots=bots, games=games, rules=rules, learn=learn, out=out, **keys)


def reviewer(run, game_id=0, worlds=WORLDS):
    return Reviewer(Runs.open(run.path), game_id, worlds, trust=False)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return played(tmp_path_factory.mktemp("run"), "expert", "random")


@pytest.fixture(scope="module")
def review(run):
    return run.review(0, worlds=WORLDS)


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    folder = tmp_path_factory.mktemp("three")
    return played(folder, "random:trade=0.5", players=3, unplayed_tiles=33).review(0, worlds=2)


def test_the_careless_player_loses_the_points_and_the_chances(run, review):
    game, table = run.game(0), review.table
    careless = next(row["seat"] for row in game.scores if row["bot"] == "random")
    lost = dict(table.group_by("seat").agg(pl.col("loss").sum()).iter_rows())
    assert lost[careless] > 2 * lost[1 - careless] and table["loss"].min() == 0
    # Strong players would have a fair chance in its seat at first. It has none.
    assert table.filter(seat=careless)["chance"].max() < 0.2
    assert table["chance"][-1] == game.scores[table["seat"][-1]]["result"]
    assert not any("not learnt" in remark for remark in review.remarks)


def test_the_best_is_legal_and_loses_nothing(run, review):
    for judged in review.judgements:
        assert judged.best in run.game(0).view(judged.turn).moves()
        assert judged.best != judged.played or judged.loss.value == 0


def test_the_loss_on_the_last_turn_is_the_change_in_the_final_lead(run):
    for game_id, game in enumerate(map(run.game, (0, 1))):
        judged, leads = reviewer(run, game_id).judge(game.turns - 1), []
        for placement in (judged.best, judged.played):
            ended = game.before_placing(judged.turn)
            ended.play(placement)
            leads.append(ended.scores[judged.seat] - ended.scores[1 - judged.seat])
        assert judged.loss == (leads[0] - leads[1], 0)


def test_no_loss_depends_on_what_was_hidden_and_no_chance_on_the_pile(run):
    def with_draws_reversed(first):
        other = reviewer(run)
        other.record = copy.deepcopy(other.record)
        later = [move for move in other.record.moves[first:] if move["drawn"]]
        for move, drawn in zip(later, [move["drawn"] for move in reversed(later)], strict=True):
            move["drawn"] = drawn
        assert other.record.moves[first] != run.game(0).moves[first]
        return other

    turn = 7
    judged = reviewer(run).judge(turn)
    assert judged.loss.value
    assert with_draws_reversed(turn + 1).judge(turn) == judged
    assert with_draws_reversed(turn).judge(turn)._replace(outlook=judged.outlook) == judged


def test_a_review_advises_what_the_hint_did_also_after_other_moves(tmp_path):
    """The hints are asked in the game as it is dealt, and the review's advice in its record."""
    run = played(tmp_path, "random:secure=0.2", games=1, players=3, unplayed_tiles=32)
    record, judge, phases = run.game(0), reviewer(run, worlds=1), Counter()
    transcript = Transcript(record.rules, 3, 0)
    for move in record.moves:
        if transcript.game().phase == "offer":
            trade = move["trade_with"] is not None
            offer = Offer(move["trade_with"], move["trade_offered"])
            transcript = transcript.plus(offer if trade else None)
            for phase, column in (("counter", "trade_counter"), ("accept", "trade_done")):
                if transcript.game().phase == phase:
                    transcript = transcript.plus(move[column])
        judged = judge.judge(move["turn"])
        for answer in record.answers(move["turn"]):
            phase, choice = hint(transcript, None)
            assert choice == {"place": judged.best, "secure": judged.best_secured}.get(
                phase, choice
            )
            phases[phase] += 1
            transcript = transcript.plus(answer)
    assert phases["place"] == 16 and phases["secure"]


def test_a_person_who_follows_every_hint_is_never_faulted(tmp_path):
    words = ("--seed", 5, "--seat", 1, "--set", "rules.unplayed_tiles=28")
    rows = review_of_followed_hints(tmp_path, 1, *words, worlds=2)
    assert rows.height == 10 and not rows["faulted"].any() and rows["chance"].null_count() == 10
    for column in ("face", "x", "y", "secured"):
        assert rows[column].to_list() == rows[f"best_{column}"].to_list()


@pytest.mark.parametrize(
    ("bots", "rules"),
    [
        (["casual:level=1,name=anna", "casual:level=2"], {"handicap": [4, 0]}),
        (["greedy", "random"], {"players": 3, "tie_break": "next-area"}),
    ],
)
def test_a_chance_is_how_often_these_bots_win_from_there(tmp_path, bots, rules):
    """Play one position on in Python, with the real bots and hands and a shuffled pile."""
    run = played(tmp_path, *bots, games=6, learn=False, unplayed_tiles=30, **rules)
    record, turn, rng, games = run.game(1), 3, random.Random(0), 200
    by_name = dict(zip(("anna", "casual:level=2"), bots, strict=True))
    seats = [load_bot(by_name.get(r["bot"], r["bot"])) for r in record.scores]
    seats = [bot.with_weights(None) for bot in seats]
    seen = [face for row in record.scores for face in row["start_hand"]]
    seen += [move["drawn"] for move in record.moves[: turn + 1]]
    pile = list((Counter(record.rules.tiles) - Counter(seen)).elements())
    results = []
    for _ in range(games):
        rng.shuffle(pile)
        game = record.after(turn + 1)
        for place, face in enumerate(pile, len(seen)):
            game._game.pile[place] = TILE_OF_FACE[face]
        while not game.over:
            game.answer(seats[game.seat].decide(game.view(), rng))
        results.append(game.results)
    chances = [mean.value for mean in reviewer(run, 1, 1000).outlook(turn)]
    assert chances == pytest.approx([sum(r) / games for r in zip(*results, strict=True)], abs=0.1)


def test_there_is_no_percentage_where_it_might_not_come_true(tmp_path):
    (tmp_path / "expert.py").write_text("def choose(view, moves, rng):\n    return moves[0]\n")
    for bot in (str(tmp_path / "expert.py"), "master"):  # a namesake; and under other rules
        run = played(tmp_path / str(len(bot)), bot, "greedy", learn=False, unplayed_tiles=38)
        review, scores = run.review(0, worlds=2), [row["score"] for row in run.game(0).scores]
        assert review.table["chance"].null_count() == 10
        assert review.table["lead"][-1] == scores[1] - scores[0]
        printed = schokoly("review", run.path, 0, "--worlds", 2)
        assert "%" not in printed.out + printed.err and "no percentages" in printed.err
        assert "not learnt" in printed.err and "The lead to expect" in review.page.html


def test_a_quick_master_stands_in_only_where_that_was_checked(tmp_path):
    run = played(tmp_path, "master", "expert")
    judge = reviewer(run)
    seat = next(row["seat"] for row in judge.record.scores if row["bot"] == "master")
    assert [player.stands_in for player in judge.players] == [seat == 0, seat == 1]
    assert judge.outlook(2)[seat].value > 0.7
    master, expert = Runs.open(run.path).entries[0].bots
    unlearnt = master.model_copy(update={"identity": master.unlearnt, "unlearnt": None})
    assert all(players_for([master] * 4, Rules(players=4)))
    assert players_for([master, expert] * 2, Rules(players=4))[0] is None
    assert players_for([unlearnt, expert], Rules())[0] is None


def test_the_chances_add_up_under_any_rules(tmp_path, three):
    rules = {"players": 4, "house_rules": ["smartie_bonus"], "unplayed_tiles": 32}
    for review in (three, played(tmp_path, "random", learn=False, **rules).review(0, worlds=2)):
        for judged in review.judgements:
            assert sum(mean.value for mean in judged.outlook) == pytest.approx(1)


def with_leap(review, turn, before, after, error=0.01):
    outlooks = [tuple(Mean(value, error) for value in values) for values in (before, after)]
    judgements = [j._replace(outlook=outlooks[j.turn >= turn]) for j in review.judgements]
    return dataclasses.replace(review, judgements=judgements)


def test_a_turning_point_is_any_sides_and_beyond_the_noise(three):
    leap = (6, (0.1, 0.53, 0.37), (0.08, 0.75, 0.17))  # on a turn of seat 0
    assert "seat 1's chance rose from 53% to 75%" in with_leap(three, *leap).turning_points[6]
    assert not with_leap(three, *leap, error=0.1).turning_points


def test_the_command_gives_the_same_rows(run, review):
    result = schokoly("review", run.path, 0, "--worlds", WORLDS, "--format", "json")
    assert_frame_equal(pl.DataFrame(json.loads(result.out), review.table.schema), review.table)
    assert 'loss": -' not in result.out  # not even -0.0


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_the_page_leads_to_the_worst_moves_and_draws_the_advice(review, browser, tmp_path, width):
    turn, secure = 30, 29
    worst = review.judgements[turn]._replace(
        loss=Mean(70.0), secure_loss=Mean(20.0), best_secured=secure
    )
    judgements = [worst if j.turn == turn else j for j in review.judgements]
    review = dataclasses.replace(review, judgements=judgements)
    path = with_leap(review, 12, (0.5, 0.5), (0.9, 0.1)).save(tmp_path / "game.html")
    with opened(browser, path, width) as page:
        assert page.locator(".chances .plot polyline").count() == 2
        assert page.inner_text(".chances .lines").startswith("seat 0, ")
        page.locator(".turning-points button").click()
        assert page.locator(".tile").count() == 13
        assert "Turn 30 lost 90.0 points" in page.locator(".worst-moves li").first.inner_text()
        page.locator(".worst-moves button").first.click()
        assert all(f"for {n}.0 points more" in page.inner_text(".verdict") for n in (70, 20))
        places = "all => all.map(one => one.closest('[transform]').getAttribute('transform'))"
        marked = (worst.best, review.judgements[secure].played)
        expected = [f"translate({tile.x} {tile.y})" for tile in marked]
        assert page.locator(".advice .edge").evaluate_all(places) == expected
        # Later in the drawing is on top.
        assert page.locator(".advice ~ g .badge").count() == page.locator(".badge").count() > 0
        page.keyboard.press("g")
        assert page.locator(".ghost").count() == 0


def test_refusals(run, tmp_path):
    refused(schokoly("review", run.path, 0, "--worlds", 0), "worlds must be from 1")
    refused(schokoly("review", run.path, 9), "9")
    (tmp_path / "mine.py").write_text("def points(table, side):\n    return side\n")
    own = played(tmp_path / "run", "random", house_rules=[str(tmp_path / "mine.py")])
    refused(schokoly("review", own.path, 0), "--trust")
