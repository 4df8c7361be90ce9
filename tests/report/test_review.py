import copy
import dataclasses
import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import simulator
from simulator.experiments.review import Reviewer
from tests.commands import refused, schokoly
from tests.report.browser import opened

WORLDS = 8


def played(out, *bots, learn=True, **rules):
    keys = {"seed": 3, "workers": 0, "progress": False}
    return simulator.run(bots=bots, games=2, rules=rules, learn=learn, out=out, **keys)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return played(tmp_path_factory.mktemp("run"), "expert", "random")


@pytest.fixture(scope="module")
def review(run):
    return run.review(0, worlds=WORLDS)


def test_the_careless_player_loses_the_points_and_the_chances(run, review):
    game, table = run.game(0), review.table
    careless = next(row["seat"] for row in game.scores if row["bot"] == "random")
    lost = dict(table.group_by("seat").agg(pl.col("loss").sum()).iter_rows())
    assert lost[careless] > 2 * lost[1 - careless] and table["loss"].min() == 0
    assert table.filter(pl.col("turn") > 36, seat=careless)["chance"].max() < 0.2
    assert table["chance"][-1] == game.scores[table["seat"][-1]]["result"]
    assert not any("not learnt" in remark for remark in review.remarks)


def test_the_best_is_legal_and_loses_nothing(run, review):
    for judged in review.judgements:
        assert judged.best in run.game(0).view(judged.turn).moves()
        assert judged.best != judged.played or judged.loss == 0


def test_the_loss_on_the_last_turn_is_the_change_in_the_final_lead(run):
    for game in map(run.game, (0, 1)):
        judged, leads = Reviewer(game, None, 2).judge(game.turns - 1), []
        for placement in (judged.best, judged.played):
            ended = game.before_placing(judged.turn)
            ended.answer(placement)
            while ended.turn == judged.turn:
                ended.answer(None)
            scores = ended.view(0).scores
            leads.append(scores[judged.seat] - scores[1 - judged.seat])
        assert judged.loss == leads[0] - leads[1]


def test_what_the_seat_could_not_know_changes_nothing(run):
    game, turn = run.game(0), 6
    other = copy.copy(game)
    other.moves = [dict(move) for move in game.moves]
    later = [move for move in other.moves[turn:] if move["drawn"]]
    for move, drawn in zip(later, [move["drawn"] for move in reversed(later)], strict=True):
        move["drawn"] = drawn
    assert other.moves[turn]["drawn"] != game.moves[turn]["drawn"]
    assert Reviewer(other, None, WORLDS).judge(turn) == Reviewer(game, None, WORLDS).judge(turn)


@pytest.mark.parametrize(
    "rules", [{"players": 3}, {"players": 4, "house_rules": ["smartie_bonus"]}]
)
def test_the_chances_add_up_under_any_rules(tmp_path, rules):
    review = played(tmp_path, "random:trade=0.5", learn=False, unplayed_tiles=32, **rules).review(
        0, worlds=2
    )
    assert [sum(judged.chances) for judged in review.judgements] == pytest.approx([1] * 16)
    assert any("not learnt" in remark for remark in review.remarks)


def test_the_command_gives_the_same_rows(run, review):
    result = schokoly("review", run.path, 0, "--worlds", WORLDS, "--format", "json")
    assert_frame_equal(pl.DataFrame(json.loads(result.out), review.table.schema), review.table)


def test_the_page_shows_the_curve_the_turning_point_and_the_ghost(review, browser, tmp_path):
    worst = max(review.judgements[1:], key=lambda judged: judged.loss)
    swung = [j._replace(chances=(0.5, 0.5)) for j in review.judgements]
    swung[worst.turn :] = [j._replace(chances=(0.9, 0.1)) for j in swung[worst.turn :]]
    path = dataclasses.replace(review, judgements=swung, worlds=256).save(tmp_path / "game.html")
    with opened(browser, path) as page:
        assert page.locator(".chances .plot polyline").count() == 2
        page.locator(".turning-points button").click()
        assert page.locator(".tile").count() == worst.turn + 1
        assert f"for {worst.loss:.1f} points more" in page.inner_text(".verdict")
        assert page.locator(".ghost").count() == 1
        page.keyboard.press("g")
        assert page.locator(".ghost").count() == 0


def test_refusals(run, tmp_path):
    refused(schokoly("review", run.path, 0, "--worlds", 0), "worlds must be from 1")
    refused(schokoly("review", run.path, 9), "9")
    (tmp_path / "mine.py").write_text("def points(table, side):\n    return side\n")
    own = played(tmp_path / "run", "random", house_rules=[str(tmp_path / "mine.py")])
    refused(schokoly("review", own.path, 0), "--trust")
