"""What a notebook is given to show, in a real Chromium."""

import numpy as np
import pytest

import simulator
from simulator.analysis.runs import Runs
from simulator.errors import BadInputError
from simulator.game.recorded import RecordedGame
from simulator.game.rules import Rules
from simulator.report.report_page import Report
from tests.analysis.made_up import write_run
from tests.report.browser import opened
from tests.report.runs import BOT_NAMES, handicap, variant


def test_pages_work_in_their_frames_and_leave_the_notebook_alone(tmp_path, browser, trading):
    run = simulator.open_run(trading)
    assert isinstance(run.game(1), RecordedGame)
    cells = "".join(shown._repr_html_() for shown in (run.game(1), run.report()))
    (path := tmp_path / "notebook.html").write_text(f"<meta charset=utf-8><h1>Mine</h1>{cells}")
    with opened(browser, path) as page:
        replay, report = (page.frame_locator("iframe").nth(n) for n in range(2))
        buttons = replay.locator(".buttons")
        assert buttons.evaluate("own => own.getBoundingClientRect().bottom <= innerHeight")
        replay.locator("[data-action=first]").click()
        assert replay.locator(".told h3 span").first.inner_text() == "The deal"
        report.locator("nav a", has_text="Config").click()
        assert report.locator("h1").inner_text() == "run"
        assert page.evaluate("[typeof start, document.styleSheets.length]") == ["undefined", 0]


def test_a_page_is_saved_only_when_asked_and_never_over_other_files(tmp_path, trading):
    run = simulator.open_run(trading)
    page = run.replay(1, tmp_path / "game.html")
    assert (tmp_path / "game.html").read_text("utf-8") == page.html
    assert run.report(str(tmp_path / "all.html")).html == (tmp_path / "all.html").read_text("utf-8")
    with pytest.raises(BadInputError, match=r"not an \.html file"):
        page.save(trading / "run.json")


def test_a_run_shows_its_leaderboard_or_its_balance(tmp_path, hostile):
    shown = simulator.open_run(hostile)._repr_html_()
    assert "first_seat_result" in shown and "&lt;img" in shown
    assert not any(name in shown for name in BOT_NAMES)
    duel = simulator.run(
        bots=["greedy", "random"], games=20, workers=0, out=tmp_path, progress=False
    )
    assert ">elo</th>" in duel._repr_html_()


def chart_names(report):
    return {chart.name for section in report.sections for chart in section.charts}


def test_own_metrics_get_findings_charts_and_columns(tmp_path):
    rng = np.random.default_rng(1)
    made = (handicap(rng, points, {"ann": (1 + points, 1)}, 300) for points in range(3))
    path = write_run(tmp_path, *made, metrics={"tiny": "score_0 / 1e4 -- <b>"})
    report = Report(Runs.open(path))
    assert {"curve-handicap-tiny", "metric-tiny"} < chart_names(report)
    page = report.page()
    assert "tiny is 0.002" in page and "<th>tiny</th>" in page and "<b>" not in page
    asked = Report(Runs.open(path), metrics=["first=winner_side = 0"])
    assert "curve-handicap-first" in chart_names(asked)


def test_keys_that_move_together_and_runs_of_other_rules_are_charted(tmp_path):
    def made(size, smarties):
        swept = {"rules.hand_size": size, "rules.smarties": smarties}
        rules, name = Rules(hand_size=size, smarties=smarties), f"hand_size={size} smarties=…"
        return variant(
            np.random.default_rng(size), {"a": (1, 1)}, 50, rules=rules, swept=swept, name=name
        )

    steps = [[4, 12], [2, 6], [3, 8]]
    sweep = {"rules.hand_size, rules.smarties": steps}
    diagonal = write_run(tmp_path / "diagonal", *(made(*step) for step in steps), sweep=sweep)
    assert "differences-first_seat_result" in chart_names(Report(Runs.open(diagonal)))
    rng = np.random.default_rng(0)
    paths = [
        write_run(tmp_path / str(n), variant(rng, {"a": (1, 1)}, 50, rules=Rules(smarties=n)))
        for n in (4, 8, 12)
    ]
    assert "curve-smarties-first_seat_result" in chart_names(Report(Runs.open(*paths)))
