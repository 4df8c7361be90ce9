"""A report's charts and tables, one at a time. test_report.py tests the whole page."""

import re

import numpy as np
import pytest

from simulator.api import Rules
from simulator.report import report_page
from simulator.report.charts import rendering
from simulator.report.charts.drawing import Cell, HeatAxis, HeatMaps
from tests.analysis.made_up import MadeUp, luce_results, random_moves, round_robin, write_run
from tests.commands import play
from tests.report.runs import handicap, variant
from tests.report.svg import texts
from tests.report.undrawn import report_on


def chart_names(report):
    return {chart.name for chart in report.charts}


def chart_named(name, report):
    return next(chart for chart in report.charts if chart.name == name)


def test_named_variants_make_a_curve_for_each_number_of_players(tmp_path):
    def made(players, points):
        sides, rng = 3 if players == 3 else 2, np.random.default_rng(points)
        swept = {"rules.players": players, "rules.handicap": [points, 0, 0][:sides]}
        rules = Rules(players=players, handicap=swept["rules.handicap"])
        return variant(rng, {"ann": (1,) * sides}, 50, rules=rules, swept=swept)

    run = write_run(tmp_path, *(made(players, h) for players in (2, 3, 4) for h in (0, 4, 2)))
    chart = chart_named("curve-handicap-first_seat_result", report_on(run))
    panels = chart.panels
    assert [(panel.title, round(panel.reference.value)) for panel in panels] == [
        ("2 players", 50),
        ("3 players", 33),
        ("4 players", 50),
    ]
    assert all([point.position for point in panel.points] == [0, 2, 4] for panel in panels)
    assert chart.file("png").startswith(b"\x89PNG")


def test_a_process_draws_the_same_page_and_passes_on_an_error(tmp_path, monkeypatch):
    run = write_run(tmp_path, variant(np.random.default_rng(1), {"黑\u2028巧": (1, 1)}))
    report = report_on(run)

    def without_ids(page):  # Vega numbers its clips and gradients through a process's life
        return re.sub(r"(clip|gradient_)\d+", "", page)

    here = without_ids(report.page())
    with rendering.rendering_process() as render:
        with monkeypatch.context() as patched:
            patched.delattr(rendering, "vl_convert")  # so that nothing can be drawn here
            assert without_ids(report.page(render)) == here
        with pytest.raises(ValueError, match="conversion failed"):
            render('{"mark": "no such mark"}')
        assert without_ids(report.page(render)) == here


def test_charts_are_left_out_when_the_page_is_full(tmp_path, monkeypatch):
    report = report_on(write_run(tmp_path, variant(np.random.default_rng(1), {"a": (1, 1)})))
    most = len(report.page().encode()) - 5000
    monkeypatch.setattr(report_page, "MAX_BYTES", most)
    page = report.page()
    assert len(page.encode()) < most
    assert page.count("<figure") == 1 and "leaves out 1 chart" in page


@pytest.mark.parametrize(
    "name", ["__proto__", "constructor", "datum.x]'\"\\", "12", "null", "黑巧"]
)
def test_any_name_is_drawn_as_it_is(tmp_path, name):
    run = write_run(tmp_path, variant(np.random.default_rng(1), {name: (1, 1), "b": (1, 1)}, 50))
    report = report_on(run)
    for chart in ("seats", "scores-by-seat"):  # in a legend, and as a title
        svg = chart_named(chart, report).svg(600)
        assert name in texts(svg) and "NaN" not in svg


def smarties_sweep(path, lists):
    sweep = ("--set", f"sweep.rules.smarties={lists}", "--set", "sweep.rules.unplayed_tiles=[0,1]")
    play(path, "--bot", "greedy", "--games", 40, "--seed", 1, *sweep, command="sweep")
    return report_on(path)


def test_a_curve_includes_the_base_however_its_smarties_are_written(tmp_path):
    report = smarties_sweep(tmp_path, "[[6,6],[7,6]]")
    assert "but for" not in chart_named("curve-unplayed_tiles-first_seat_result", report).caption
    [panel] = chart_named("curve-smarties-first_seat_result", report).panels
    assert [point.position for point in panel.points] == ["6/6", "7/6"]


def test_lists_with_no_order_make_no_curve(tmp_path):
    report = smarties_sweep(tmp_path, "[[6,6],[7,5],[5,7]]")
    names = chart_names(report)
    assert "curve-smarties-first_seat_result" not in names
    drawn = texts(chart_named("differences-first_seat_result", report).svg(900))
    assert {"Today's rules", "7 and 5 smarties by seat", "fair"} <= set(drawn)


def test_figures_that_differ_have_different_shades():
    cells = [Cell(str(edge), "a", edge, "") for edge in (0.8, 4.5, 22)]
    axes = HeatAxis("x", [cell.column for cell in cells]), HeatAxis("y", ["a"])
    svg = HeatMaps("", "", "", {"": cells}, *axes, "", (0, 22), exponent=0.5).svg(600)
    shades = [sum(map(int, rgb)) for rgb in re.findall(r'fill="rgb\((\d+), (\d+), (\d+)\)', svg)]
    assert len(shades) == 3 and shades[0] - shades[1] > 80 and shades[1] > shades[2]


@pytest.mark.parametrize(("lost", "shown"), [(2, "99.9%"), (20, "99.5%")])
def test_head_to_head_gives_counts_and_never_rounds_to_all(tmp_path, lost, shown):
    results = np.tile(np.eye(2), (2000, 1, 1))
    results[: lost - 1, 0] = 0, 1
    report = report_on(write_run(tmp_path, MadeUp(round_robin("ab"), results)))
    drawn = texts(chart_named("head-to-head", report).svg(470))
    assert shown in drawn
    assert f"<td>{4001 - lost:,}</td><td>{lost - 1}</td>" in report.page()
    assert "of the wins" not in " ".join(line.text for line in report.findings[0].lines)


def test_three_bots_head_to_head_add_up_to_their_games(tmp_path):
    seatings = round_robin("abc", 3)
    results = luce_results(np.random.default_rng(1), np.zeros((6, 3)), 50)
    run = write_run(tmp_path, MadeUp(seatings, results, rules=Rules(players=3)))
    won = {bot: int(results[:, np.array(seatings) == bot].sum()) for bot in "abc"}
    for *pair, games, own, theirs, third, _ in report_on(run).sections[0].tables[1].rows:
        one, other = (won[bot] for bot in pair)
        assert list(map(int, (games, own, theirs, third))) == [300, one, other, 300 - one - other]


def test_with_three_players_an_even_lead_is_level(tmp_path):
    rng, rules = np.random.default_rng(1), Rules(players=3)
    made = variant(rng, {"ann": (1, 1, 1)}, 400, moves=random_moves(rng, (400, 1), rules))
    report = report_on(write_run(tmp_path, made))
    [panel] = chart_named("first-seat-lead", report).panels
    assert panel.points[-1].low < 0 < panel.points[-1].high


def test_long_names_that_differ_late_keep_labels_of_their_own(tmp_path):
    names = [f"{'a_rather_long_name_' * 3}{n}{tail}" for n in (1, 2) for tail in ("", "_x" * 20)]
    results = luce_results(np.random.default_rng(1), np.zeros((12, 2)), 20)
    report = report_on(write_run(tmp_path, MadeUp(round_robin(names), results)))
    for chart in ("ratings", "scores-by-bot"):
        labels = [text for text in texts(chart_named(chart, report).svg(330)) if "…" in text]
        assert len(set(labels)) == 4 and all(re.search("[12]", label) for label in labels)


def test_own_metrics_get_findings_charts_and_columns(tmp_path):
    rng = np.random.default_rng(1)
    made = (handicap(rng, points, {"ann": (1 + points, 1)}, 300) for points in range(3))
    path = write_run(tmp_path, *made, metrics={"tiny": "score_0 / 1e4 -- <b>"})
    report = report_on(path)
    assert {"curve-handicap-tiny", "metric-tiny"} < chart_names(report)
    page = report.page()
    assert "tiny is 0.002" in page and "<th>tiny</th>" in page and "-- <b>" not in page
    asked = report_on(path, metrics=["first=winner_side = 0"])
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
    assert "differences-first_seat_result" in chart_names(report_on(diagonal))
    rng = np.random.default_rng(0)
    paths = [
        write_run(tmp_path / str(n), variant(rng, {"a": (1, 1)}, 50, rules=Rules(smarties=n)))
        for n in (4, 8, 12)
    ]
    assert "curve-smarties-first_seat_result" in chart_names(report_on(*paths))


def test_every_chart_says_its_rules_and_openings_are_pictures(tmp_path):
    rng, rules = np.random.default_rng(1), Rules(hand_size=3)
    made = variant(rng, {"a": (1, 1)}, 400, rules=rules, moves=random_moves(rng, (400, 1), rules))
    made.name = "base"
    report = report_on(write_run(tmp_path, made))
    assert all("“3 tiles in hand”" in chart.caption for chart in report.charts)
    svg = chart_named("openings", report).svg(470)
    assert "<title>DDMM</title><rect" in svg and "DDMM" not in texts(svg)
