import re

import numpy as np
import pytest

import simulator
from simulator.api import Rules
from tests.analysis.made_up import MadeUp, luce_results, random_moves, round_robin, write_run
from tests.report.runs import handicap, variant
from tests.report.undrawn import findings_in

EVEN = (0.5, 0.5)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def findings(path, *variants, **config):
    return findings_in(write_run(path, *variants, **config))


def finding_on(topic, found):
    return next(finding for finding in found if finding.topic == topic)


def percentages(line):
    return [float(figure) for figure in re.findall(r"([\d.]+)%", line.text)]


@pytest.mark.parametrize(
    ("players", "shares", "headline"),
    [
        (2, (0.56, 0.44), "The first seat is favoured"),
        (2, (0.44, 0.56), "The second seat is favoured"),
        (4, (0.44, 0.56), "The second team is favoured"),
        (3, (0.3, 0.3, 0.4), "The third seat is favoured"),
        (3, (0.37, 0.26, 0.37), "The second seat is at a disadvantage"),
    ],
)
def test_a_planted_bias_is_named_with_its_bot_and_interval(
    tmp_path, rng, players, shares, headline
):
    made = variant(rng, {"ann": shares}, 4000, rules=Rules(players=players))
    seats = findings(tmp_path, made)[0]
    assert (seats.verdict, seats.headline) == ("clear", headline)
    value, low, high = percentages(seats.lines[0])[:3]
    assert "ann" in seats.lines[0].text
    assert value == pytest.approx(100 * made.results[:, 0, 0].mean(), abs=0.051)
    assert high - low == pytest.approx(392 * (shares[0] * (1 - shares[0]) / 4000) ** 0.5, abs=0.2)


def test_a_bias_is_attributed_to_the_bot_that_has_it(tmp_path, rng):
    lines = findings(tmp_path, variant(rng, {"ann": EVEN, "bob": (0.4, 0.6)}))[0].lines
    assert [("bob" in line.text, "cannot tell" in line.text) for line in lines] == [
        (True, False),
        (False, True),
    ]


def test_bots_that_disagree_are_not_pooled_into_fairness(tmp_path, rng):
    seats = findings(tmp_path, variant(rng, {"ann": (0.6, 0.4), "bob": (0.4, 0.6)}))[0]
    assert seats.headline == "The seats are uneven, in a way that depends on the bots"


def test_fair_runs_seldom_give_any_claim_however_much_is_compared(tmp_path, rng):
    """Each run has 24 seat intervals, so without a correction 7 runs in 10 would claim a bias."""
    fair = dict.fromkeys("abcd", EVEN)
    runs = [
        findings(tmp_path / str(n), *(handicap(rng, points, fair, 300) for points in range(6)))
        for n in range(30)
    ]
    assert sum(any(finding.verdict == "clear" for finding in found) for found in runs) <= 3


def test_many_fair_games_are_called_even(tmp_path, rng):
    seats = findings(tmp_path, variant(rng, {"ann": EVEN}, 20_000))[0]
    assert seats.verdict == "even" and seats.headline.startswith("The seats are even, to within")


def test_the_games_needed_show_the_edge_four_times_in_five(tmp_path, rng):
    few = variant(rng, {"ann": EVEN}, 100)
    few.results[:, 0] = np.eye(2)[(np.arange(100) < 47).astype(int)]
    seats = findings(tmp_path / "few", few)[0]
    assert seats.verdict == "unclear" and "cannot tell" in seats.headline
    games, edge = re.search(r"About ([\d,]+) games.* edge of ([\d.]+) ", seats.notes[-1]).groups()
    games, share = int(games.replace(",", "")), 0.5 + float(edge) / 100
    again = (variant(rng, {"ann": (share, 1 - share)}, games) for _ in range(20))
    shown = [findings(tmp_path / str(n), v)[0].verdict == "clear" for n, v in enumerate(again)]
    assert 12 <= sum(shown) < 20  # four times in five


def test_each_number_of_players_is_judged_by_its_own_fair_share(tmp_path, rng):
    two = variant(rng, {"ann": (0.4, 0.6)}, swept={"rules.players": 2})
    three = variant(rng, {"ann": (1 / 3,) * 3}, swept={"rules.players": 3})
    found = findings(tmp_path, two, three)
    assert [(f.verdict, f.headline[:14]) for f in found if f.verdict != "measured"] == [
        ("clear", "With 2 players"),
        ("unclear", "With 3 players"),
    ]


def test_bots_are_ranked_only_as_far_as_the_games_tell(tmp_path, rng):
    strengths = {"ace": 1.0, "twin": 0.0, "twain": 0.0}
    seatings = round_robin(list(strengths))
    results = luce_results(rng, np.array([[strengths[b] for b in s] for s in seatings]), 500)
    bots, seats = findings(tmp_path, MadeUp(seatings, results))[:2]
    assert (bots.verdict, bots.headline) == ("clear", "ace is the strongest bot")
    assert re.search(r"cannot tell tw\w+ from tw\w+\..* about [\d,]+ games", bots.notes[-1])
    assert seats.verdict == "unclear" and "strength masks" in " ".join(seats.notes)


def test_the_better_value_of_a_parameter_is_named(tmp_path, rng):
    def priced(price, strength):
        results = luce_results(rng, np.array([[strength, 0], [0, strength]]), 2000)
        swept = {"bots.ann.price": price}
        return MadeUp(round_robin(["ann", "bob"]), results, name=f"ann.price={price}", swept=swept)

    found = findings(tmp_path, priced(1, 0), priced(2, 0.5), priced(3, 0.1))
    assert found[0].headline == "The best setting is “ann with price 2”"


def test_a_planted_colour_is_named(tmp_path, rng):
    made = variant(rng, {"ann": EVEN})
    won = made.results == 1
    made.seats["colour"][:400] = np.where(won, "milk", np.array(["dark", "white"]))[:400]
    assert "the side with milk" in finding_on("Colours", findings(tmp_path, made)).lines[0].text


def test_a_few_games_that_all_go_one_way_prove_nothing(tmp_path, rng):
    found = findings(tmp_path, variant(rng, {"ann": (1, 1e-9)}, 4))
    assert found[0].verdict == "unclear"


@pytest.mark.parametrize(("first", "hoarded"), [(0, False), (34, True)])
def test_hoarding_is_named_where_smarties_go_late(tmp_path, rng, first, hoarded):
    moves = random_moves(rng, (200, 1), Rules())
    moves["stacked"][..., :first], moves["secured"][:] = False, np.nan
    smarties = finding_on(
        "Smarties", findings(tmp_path, variant(rng, {"ann": EVEN}, 200, moves=moves))
    )
    assert smarties.headline.endswith("hoarded for the end by ann") == hoarded
    share = moves["stacked"][..., 36:].sum() / moves["stacked"].sum()
    assert percentages(smarties.lines[0])[0] == round(100 * share, 1)


@pytest.mark.parametrize("planted", [False, True])
def test_an_opening_is_named_only_if_it_pays(tmp_path, rng, planted):
    made = variant(rng, {"ann": (0.3, 0.7)}, moves=random_moves(rng, (2000, 1), Rules()))
    tile = Rules().tiles[0]
    if planted:
        made.moves["face"][:300, 0, 0][made.results[:300, 0, 0] == 1] = tile
    openings = finding_on("Openings", findings(tmp_path, made))
    assert (openings.verdict == "clear") == planted
    assert not planted or f"after opening with {tile}" in openings.lines[0].text


@pytest.mark.parametrize(("ahead_from", "words"), [(46, "no lead is safe"), (30, "round 16 of 24")])
def test_a_lead_is_called_safe_where_its_chart_says_so(tmp_path, rng, ahead_from, words):
    made = variant(rng, {"ann": EVEN}, 300, moves=random_moves(rng, (300, 1), Rules()))
    for side in (0, 1):
        made.moves[f"score_{side}"][..., ahead_from:] += 40 * (made.results[..., [side]] == 1)
    assert words in finding_on("Tension", findings(tmp_path, made)).headline


def test_a_tune_names_its_winner_with_the_figure_of_the_confirmation(tmp_path):
    sweep = {"rules.handicap": [[0, 0], [60, 0], [4, 0]]}
    tuned = simulator.tune(
        bots=["greedy"], games=3000, seed=1, sweep=sweep, target={"seat_gap": [0, 0.2]},
        out=tmp_path, workers=0, progress=False,
    )  # fmt: skip
    found = findings_in(tmp_path)
    assert tuned.verdict == "meets"
    assert found[0].headline == (
        "The search picked “First seat +4 points”, and fresh deals confirm that it meets the target"
    )
    assert f" is {100 * tuned.table['value'][0]:.1f} " in found[0].lines[0].text


def test_forfeits_are_the_first_finding(forfeited):
    first = findings_in(forfeited)[0]
    assert first.lines[0].text == "quitter forfeited 2 games, first game 0 (crash)."
