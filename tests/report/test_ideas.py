"""The verdicts on a sweep's ideas, on made-up games whose truth is known."""

import numpy as np
import pytest

from simulator.api import Rules
from tests.analysis.made_up import (
    MadeUp,
    luce_results,
    random_moves,
    round_robin,
    self_play,
    write_run,
)
from tests.report.runs import handicap, variant
from tests.report.undrawn import report_on


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def handicaps(path, rng, shares, deals=4000):
    """Report on a sweep. `shares` has the first seat's by handicap, for one bot or for two."""
    made = (
        handicap(
            rng, points, {b: (p, 1 - p) for b, p in zip("ab", np.ravel(each), strict=False)}, deals
        )
        for points, each in shares.items()
    )
    return report_on(write_run(path, *made))


@pytest.mark.parametrize(
    ("before", "after", "deals", "outcome", "headline"),
    [
        (0.3, 0.5, 20_000, "helps", "The idea helps, and makes the game fair."),
        (0.3, 0.5, 2000, "helps", "The idea helps, and makes the game nearly fair."),
        (0.1, 0.5, 200, "helps", "The idea helps, and may make the game fair."),
        (0.3, 0.4, 4000, "helps", "The idea helps, but the game is still not fair."),
        (0.4, 0.3, 4000, "harms", "The idea harms the game."),
        (0.5, 0.6, 4000, "harms", "The idea harms the game."),
        (0.3, 0.68, 20_000, "swaps", "The idea only swaps the advantage; the game is still not"),
        ((0.3, 0.2), 0.68, 20_000, "swaps", "The idea only swaps"),  # b played the base alone
        (0.3, 0.3, 20_000, "same", "The idea is as fair as before; the game is still not fair."),
        (0.3, 0.3, 400, "unclear", "These games cannot tell whether the idea helps; the game is"),
        ((0.5, 0.3), (0.65, 0.5), 4000, "mixed", "The idea helps only some players"),
    ],
)
def test_an_idea_gets_the_verdict_that_was_planted(
    tmp_path, rng, before, after, deals, outcome, headline
):
    report = handicaps(tmp_path, rng, {0: before, 4: after}, deals)
    [card] = report.cards
    assert card.outcome == outcome and report.answer[0].startswith(headline)
    assert card.tried == ["The first seat starts with 4 points."]
    assert ("would show a change this large" in " ".join(card.notes)) == (outcome == "unclear")


def test_a_sure_change_of_one_win_in_a_hundred_decides_no_verdict(tmp_path, rng):
    made = [handicap(rng, h, {"a": (1, 1), "b": (1, 1)}, 4000) for h in (0, 2, 4)]
    for each, wins in zip(made, ([1000, 1680], [1000, 1640], [1400, 1640]), strict=True):
        each.results[:] = np.eye(2)[(np.arange(4000)[:, None] >= wins).astype(int)]
    cards = report_on(write_run(tmp_path, *made)).cards
    assert {card.variant: card.outcome for card in cards} == {1: "same", 2: "helps"}


def test_a_card_says_how_far_from_fair_its_worst_bot_is(tmp_path, rng):
    made = [handicap(rng, h, {"a": (1, 1), "b": (1, 1)}, 1000) for h in (0, 4)]
    for each, wins in zip(made, ([200, 250], [500, 380]), strict=True):
        each.results[:] = np.eye(2)[(np.arange(1000)[:, None] >= wins).astype(int)]
    [card] = report_on(write_run(tmp_path, *made)).cards
    assert (
        card.fairness == "Not fair: the second seat wins 62 games in 100 with b, where 50 is fair."
    )
    assert {gauge.name: gauge.text for gauge in card.gauges} == {"a": "20% → 50%", "b": "25% → 38%"}


def test_if_nothing_is_fair_the_report_says_so(tmp_path, rng):
    headline, support = handicaps(tmp_path, rng, {0: 0.2, 2: 0.3, 4: 0.4, 30: 0.9}).answer
    assert headline == "None of the 3 ideas makes the game fair."
    assert "2 help and 1 harms the game. The best is “First seat +4 points”." in support


def test_a_large_sweep_has_cards_for_its_best_and_names_their_rivals(tmp_path, rng):
    shares = {0: 0.3} | {points: 0.3 + points / 40 for points in range(1, 12)} | {20: 0.5}
    report = handicaps(tmp_path, rng, shares, 10_000)
    assert len(report.cards) == 5 and {card.variant for card in report.cards[:2]} == {8, 12}
    assert "may be just as fair" in report.answer[1]


def test_the_cards_of_a_large_sweep_chart_both_sets_of_rules(tmp_path, rng):
    made = [handicap(rng, points, {"ann": (1, 1)}, 30) for points in range(14)]
    for each in made:
        each.moves = random_moves(rng, (30, 1), Rules())
    for card in report_on(write_run(tmp_path, *made)).cards:
        [panel] = card.chart.panels
        assert {point.series for point in panel.points} == {"Today's rules", "With the idea"}


def test_ideas_that_change_nothing_seldom_get_any_verdict_or_cost(tmp_path, rng):
    def claims(path):
        made = [handicap(rng, points, dict.fromkeys("ab", (0.4, 0.6)), 100) for points in range(5)]
        for each in made:
            each.moves = random_moves(rng, (100, 2), Rules())
        cards = report_on(write_run(path, *made)).cards
        return any(card.outcome != "unclear" or card.effects for card in cards)

    assert sum(claims(tmp_path / str(n)) for n in range(10)) <= 1


def test_another_bot_is_no_idea(tmp_path, rng):
    made = [variant(rng, {"ann": (p, 1 - p)}, swept={"bots.ann.price": p}) for p in (0.4, 0.5)]
    assert report_on(write_run(tmp_path, *made)).cards == []


def with_moves(rng, points, share):
    made = handicap(rng, points, {"ann": (share, 1 - share)}, 600)
    made.moves = random_moves(rng, (600, 1), Rules())
    return made


def test_a_fairer_game_that_is_over_by_the_middle_is_not_the_best(tmp_path, rng):
    base, dull, good = (with_moves(rng, h, p) for h, p in {0: 0.15, 2: 0.5, 4: 0.36}.items())
    for side in (0, 1):
        dull.moves[f"score_{side}"][..., 20:] += 40 * (dull.results[..., [side]] == 1)
    report = report_on(write_run(tmp_path, base, dull, good))
    assert [(card.variant, card.outcome) for card in report.cards] == [(2, "helps"), (1, "spoils")]
    assert "With “First seat +2 points”, the game is mostly over by the middle." in report.answer
    [rows] = report.cards[1].tables.values()
    assert next(row.after for row in rows if "leader wins 80%" in row.what) == ("11", "of 24")


@pytest.mark.parametrize("stacking", [True, False])
def test_an_action_that_dies_out_is_the_headline_unless_it_is_banned(tmp_path, rng, stacking):
    base, idea = with_moves(rng, 0, 0.3), with_moves(rng, 2, 0.3)
    idea.moves["stacked"][:], idea.rules = False, Rules(handicap=[2, 0], stacking=stacking)
    headline = report_on(write_run(tmp_path, base, idea)).answer[0]
    assert (headline == "The idea harms the game: stacking dies out.") == stacking


@pytest.mark.parametrize(
    ("scores", "effects"),
    [
        (lambda won: 3 * (20 + 6 * won), []),
        (lambda won: 120 + 6 * won, []),
        (lambda won: 20 + 18 * won, ["wider winning margins"]),
    ],
)
def test_a_margin_is_judged_against_the_scale_of_the_scores(tmp_path, rng, scores, effects):
    base, idea = (handicap(rng, points, {"ann": (1, 1)}, 300) for points in (0, 2))
    idea.scores = scores(idea.results)
    [card] = report_on(write_run(tmp_path, base, idea)).cards
    assert [effect.words for effect in card.effects] == effects


@pytest.mark.parametrize(("gap", "rows"), [(1, 1), (4, 2)])
def test_skill_is_that_of_the_closest_bots_or_else_their_margin(tmp_path, rng, gap, rows):
    seatings = self_play("abc") + round_robin("abc")
    strengths = np.array([[{"a": 0, "b": gap, "c": 9}[bot] for bot in s] for s in seatings])
    made = (
        MadeUp(seatings, luce_results(rng, strengths, 400), rules=Rules(hand_size=n))
        for n in (4, 3)
    )
    [card] = report_on(write_run(tmp_path, *made, schedule="all")).cards
    skill = [row.what for row in next(iter(card.tables.values())) if row.topic == "Skill"]
    assert skill[0] == "Games that the stronger b wins against a" and len(skill) == rows


def test_a_card_shows_what_a_change_brings_with_it(tmp_path, rng):
    deck = dict.fromkeys(Rules().tiles, 4) | {"DDMM": 3}
    made = (variant(rng, {"a": (1, 1)}, 20, rules=rules) for rules in (Rules(), Rules(deck=deck)))
    [card] = report_on(write_run(tmp_path, *made)).cards
    assert card.tried == ["3 copies of tile DDMM, in place of 4."]
    assert card.brings == [
        "So the deck has 47 tiles, not 48, and the first seat plays last, not the second.",
        "The seats no longer have equally many turns.",
        "There are 62 dark, 62 milk and 64 white pieces.",
    ]
