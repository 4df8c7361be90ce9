"""People's games in a report, beside the bots' and alone."""

import numpy as np
import pytest
from scipy.stats import binomtest

from simulator.api import Rules
from tests.analysis.made_up import MadeUp, luce_results, random_moves, self_play, write_run
from tests.commands import schokoly
from tests.report.undrawn import report_on


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """The first seat takes 30%, and a side scores about 20 with `weak` and 40 with `strong`."""
    rng, made = np.random.default_rng(1), []
    for size in (4, 3):
        results = luce_results(rng, np.log([[0.3, 0.7]] * 2), 1000)
        scores = np.array([17, 37])[:, None] + 6 * results
        rules, moves = Rules(hand_size=size), random_moves(rng, (1000, 2), Rules())
        made.append(MadeUp(self_play(["weak", "strong"]), results, scores, rules, moves=moves))
    return write_run(tmp_path_factory.mktemp("bots"), *made)


def imported(folder, wins, games, *options):
    rows = (f"{36 + 6 * (n < wins) + n % 3},{42 - 6 * (n < wins) + n % 2}\n" for n in range(games))
    (folder / "games.csv").write_text("score 1,score 2\n" + "".join(rows))
    shown = schokoly("import", folder / "games.csv", "--out", folder / "people", *options)
    assert shown.status == 0, shown.err
    return folder / "people"


def people_in(report):
    [finding] = (finding for finding in report.findings if finding.topic == "People")
    return finding


@pytest.mark.parametrize(
    ("wins", "games", "verdict", "words"),
    [
        (2, 3, "unclear", "do not contradict the bots', but so few games show little"),
        (30, 100, "measured", "agree with the bots'"),
        (13, 20, "unclear", "look unlike the bots', which may be chance"),
        (18, 20, "clear", "differ from the bots'"),
    ],
)
def test_peoples_seats_are_set_beside_the_bots(sweep, tmp_path, wins, games, verdict, words):
    report = report_on(sweep, imported(tmp_path, wins, games))
    people = people_in(report)
    assert people.verdict == verdict and people.headline.endswith(words)
    assert f"{people.headline}." in report.answer
    [share], exact = people.lines[0].shares, binomtest(wins, games).proportion_ci()
    assert (share.low, share.high) == pytest.approx(exact)
    assert "most like strong (40.0), and unlike weak (20.0)" in people.lines[-1].text
    assert ("takes about" in people.notes[0]) == (games < 100)


@pytest.mark.parametrize("options", [(), ("--set", "rules.hand_size=2")])
def test_peoples_games_change_no_card(sweep, tmp_path, options):
    both = report_on(imported(tmp_path, 12, 12, *options), sweep)
    assert [card.tables for card in both.cards] == [card.tables for card in report_on(sweep).cards]
    assert ("nothing to compare with" in people_in(both).notes[-1]) == bool(options)


def test_peoples_games_have_a_report_of_their_own(tmp_path):
    assert report_on(imported(tmp_path, 1, 1)).answer == [
        "In 1 game between people, the first seat took 100% of the wins, "
        "but so few games show little."
    ]
    (tmp_path / "more").mkdir()
    report = report_on(imported(tmp_path / "more", 36, 40))
    assert report.answer[0] == "The first seat is favoured." and "Between people" in report.page()


def test_games_against_a_bot_say_which_bot_people_are_like(tmp_path):
    rng, seatings = np.random.default_rng(1), [("b", "b"), ("a", "b"), ("b", "a")]
    scores = rng.integers(20, 30, (200, 3, 2)) - 10 * (np.array(seatings) == "a")
    won = scores == scores.max(axis=2, keepdims=True)
    bots = write_run(
        tmp_path / "bots", MadeUp(seatings, won / won.sum(2, keepdims=True), scores, name="base")
    )
    own = np.array([[[9 + n, 22]] for n in range(6)])
    played = MadeUp([("human", "b")], own == 22, own, learning={"seating": ["human", "b"]})
    apart = write_run(tmp_path / "played", played, seed=2, identities={"b": "with another fit"})
    people = people_in(report_on(bots, apart))
    assert people.headline == "In 6 games against b under today's rules, people took 0% of the wins"
    assert "lead over b is −10.5 points" in people.lines[1].text
    assert "most like a (−" in people.lines[1].text and "unlike b" in people.lines[1].text
