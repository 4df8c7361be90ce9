import html
import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from simulator import open_run
from simulator.analysis.runs import Runs
from simulator.api import Rules
from simulator.game.rules import RULE_NAMES
from simulator.records.folder import RunFolder
from simulator.report import report_page
from simulator.report.charts.drawing import Cell, HeatAxis, HeatMaps
from simulator.report.report_page import Report
from tests.analysis.made_up import MadeUp, luce_results, random_moves, round_robin, write_run
from tests.commands import manifest, play, refused, schokoly
from tests.report.browser import DESKTOP, PHONE, TABLET, opened
from tests.report.runs import BOT_NAMES, VARIANT_NAMES, handicap, variant


@pytest.fixture(scope="module")
def full(hostile, tmp_path_factory):
    """Return a folder that holds a report with every section, and its charts."""
    folder = tmp_path_factory.mktemp("report")
    assert not schokoly("report", hostile, "--out", folder / "r.html", "--charts", folder).status
    return folder


def sections(path):
    return re.findall(r'<section id="(.*?)"', path.read_text(encoding="utf-8"))


def texts(svg):
    return ["".join(node.itertext()) for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def chart_names(report):
    return {chart.name for chart in report.charts}


def chart_named(name, report):
    return next(chart for chart in report.charts if chart.name == name)


@pytest.mark.parametrize("width", [DESKTOP, TABLET, PHONE])
def test_the_page_shows_every_section_and_names_stay_text(full, browser, width):
    assert sections(full / "r.html") == [
        *("findings", "bots", "seats", "variants", "side-effects", "play", "lead", "scores"),
        *("games", "setup"),
    ]
    with opened(browser, full / "r.html", width) as page:
        assert page.locator("img").count() == 0 and page.locator("script").count() == 4
        charts = page.locator("figure svg:visible")
        assert charts.count() == page.locator("figure").count() >= 10
        # Text that had been shrunk to fit would be illegible.
        scales = charts.evaluate_all("all => all.map(s => s.clientWidth / s.viewBox.baseVal.width)")
        assert min(scales) > 0.85
        assert all(name in page.inner_text("#findings") for name in BOT_NAMES)
        shown = [name.replace("\u202e", r"\u202e") for name in VARIANT_NAMES]
        assert all(name in page.inner_text("#variants table") for name in shown)

        page.get_by_text("The greatest comeback").click()
        comeback = page.locator(".player").last
        page.wait_for_function("document.activeElement.matches('.player')")
        page.keyboard.press("Home")
        page.keyboard.press("ArrowRight")
        assert comeback.locator(".tile").count() == 1
        assert page.locator(".player").first.locator(".tile").count() == 48


def test_saved_charts_have_their_titles_and_labels(full):
    saved = {path.stem: texts(path.read_bytes()) for path in full.glob("*.svg")}
    assert {"ratings", "head-to-head", "heat-handicap-smarties-first_seat_result"} <= saved.keys()
    curve = saved["curve-handicap-first_seat_result"]
    assert {"The first seat's share of the wins, by handicap", "fair", *BOT_NAMES} <= set(curve)
    assert set(VARIANT_NAMES[:2]) <= set(saved["differences-first_seat_result"])
    assert not any(
        re.search(r"NaN|undefined|\de\+", text) for own in saved.values() for text in own
    )


def test_the_heat_map_holds_the_balance_figures(full, hostile):
    balance = open_run(hostile).balance("first_seat_result").filter("self_play")
    expected = {f"{value:.1%}" for value in balance.filter(pl.col("variant") < 4)["value"]}
    drawn = texts((full / "heat-handicap-smarties-first_seat_result.svg").read_bytes())
    assert {text for text in drawn if re.fullmatch(r"[\d.]+%", text)} == expected


def test_the_games_to_watch_are_the_closest_and_the_greatest_comeback(full, hostile):
    run = open_run(hostile)
    games = run.games.filter(variant=0).collect()
    lead = (pl.col("score_0") - pl.col("score_1")) * (1 - 2 * pl.col("winner_side"))
    deficits = (
        run.moves.filter(pl.col("turn") % 2 == 1)
        .collect()
        .join(games.select("game_id", "winner_side").drop_nulls(), on="game_id")
        .group_by("game_id")
        .agg(deficit=-lead.min())
    )
    page = (full / "r.html").read_text("utf-8")
    typical, closest, comeback = map(int, re.findall(r'class="caption">Game (\d+):', page))
    deficit = int(re.search(r"The winner was (\d+) points behind", page)[1])
    assert deficits.filter(game_id=comeback)["deficit"].item() == deficit
    assert deficit == deficits["deficit"].max()
    assert games.filter(game_id=closest)["margin"].item() == games["margin"].min()
    assert games.filter(game_id=typical)["lineup"].item() == BOT_NAMES[0]


def test_the_config_shown_plays_the_same_run(tmp_path):
    changes = ("--set", "bots.thrifty.price=3", "--set", "rules.deck={DDMM=9,MMWW=9}")
    changes += ("--set", "variants.small.rules.hand_size=2")
    play(tmp_path / "one", "--bot", "thrifty", "--games", 2, *changes, command="sweep")
    page = open_run(tmp_path / "one").report().html
    (tmp_path / "c.toml").write_text(html.unescape(re.search("<pre>(.*)</pre>", page, re.S)[1]))
    play(tmp_path / "two", tmp_path / "c.toml", command="sweep")
    assert manifest(tmp_path / "one")["config"] == manifest(tmp_path / "two")["config"]


def test_every_rule_is_explained(full):
    page = (full / "r.html").read_text("utf-8")
    explained = re.findall(r"<dt><code>(\w+) = .*</dt>\s*<dd>\w", page)
    assert explained == list(RULE_NAMES)


@pytest.mark.parametrize(
    ("shares", "claims"),
    [((0.4, 0.6), ["The second seat is favoured over the first."]), ((0.5, 0.5), [])],
)
def test_the_page_names_a_planted_bias_and_no_other(tmp_path, browser, shares, claims):
    run = write_run(tmp_path / "run", variant(np.random.default_rng(1), {"ann": shares}))
    assert schokoly("report", run).out == f"{run / 'report.html'}\n"
    assert sections(run / "report.html") == ["findings", "seats", "play", "scores", "setup"]
    with opened(browser, run / "report.html") as page:
        assert page.locator(".clear h3").all_inner_texts() == claims
        assert str(tmp_path) not in page.content()


def test_named_variants_make_a_curve_for_each_number_of_players(tmp_path):
    def made(players, points):
        sides, rng = 3 if players == 3 else 2, np.random.default_rng(points)
        swept = {"rules.players": players, "rules.handicap": [points, 0, 0][:sides]}
        rules = Rules(players=players, handicap=swept["rules.handicap"])
        return variant(rng, {"ann": (1,) * sides}, 50, rules=rules, swept=swept)

    run = write_run(tmp_path, *(made(players, h) for players in (2, 3, 4) for h in (0, 4, 2)))
    chart = chart_named("curve-handicap-first_seat_result", Report(Runs.open(run)))
    panels = chart.panels
    assert [(panel.title, round(panel.reference.value)) for panel in panels] == [
        ("2 players", 50),
        ("3 players", 33),
        ("4 players", 50),
    ]
    assert all([point.position for point in panel.points] == [0, 2, 4] for panel in panels)
    assert chart.file("png").startswith(b"\x89PNG")


def test_the_base_and_the_metric_can_be_chosen(tmp_path):
    rng = np.random.default_rng(1)
    run = write_run(tmp_path / "run", *(handicap(rng, h, {"ann": (1 + h, 1)}) for h in range(3)))
    options = ("--base", 2, "--metric", "seat-gap", "--charts", tmp_path, "--chart-format", "png")
    assert str(tmp_path / "curve-handicap-seat_gap.png") in schokoly("report", run, *options).out
    assert "The first seat is favoured over the second" in (run / "report.html").read_text("utf-8")
    refused(schokoly("report", run, "--base", 3), "unknown variant")
    refused(schokoly("report", run, "--metric", "draws"), "draw_rate")
    refused(schokoly("report", run, "--metric", "seat_result"), "for each seat")
    refused(schokoly("report", run, "--out", run / "run.json"), "not an .html file")
    refused(schokoly("report", run, "--chart-format", "png"), "--charts")


def test_forfeits_are_the_first_finding(forfeited):
    first = Report(Runs.open(forfeited)).findings[0]
    assert first.lines[0].text == "quitter forfeited 2 games, first game 0 (crash)."


@pytest.mark.parametrize("kept", [0, 1, 9, 10, 13, 24])
def test_a_run_with_almost_no_games_still_has_a_report(tmp_path, kept):
    rng = np.random.default_rng(1)
    made = (handicap(rng, points, {"ann": (1, 1)}, 12) for points in range(3))
    run = write_run(tmp_path, *made, part_deals=1)
    for part in RunFolder.open(run).parts[kept:]:
        part.scores.unlink()
    page = Report(Runs.open(run)).page()
    assert ("too few games" in page) == (kept < 10) and ("is unfinished" in page) == (kept > 0)


def test_a_run_of_scores_only_has_no_games_to_watch(tmp_path):
    run = write_run(tmp_path, variant(np.random.default_rng(1), {"ann": (1, 1)}, 50))
    schokoly("report", run)
    assert sections(run / "report.html") == ["findings", "seats", "play", "scores", "setup"]


def test_fifty_bots_with_long_names_fit_a_phone_and_five_megabytes(tmp_path, browser):
    seatings = round_robin([f"{n}{'<' * 195}" for n in range(50)])
    results = luce_results(np.random.default_rng(1), np.zeros((len(seatings), 2)), 10)
    run = write_run(tmp_path, MadeUp(seatings, results))
    schokoly("report", run)
    assert (run / "report.html").stat().st_size < 5e6
    with opened(browser, run / "report.html", PHONE) as page:
        assert page.locator("#bots tbody").first.locator("tr").count() == 50


def test_charts_are_left_out_when_the_page_is_full(tmp_path, monkeypatch):
    report = Report(
        Runs.open(write_run(tmp_path, variant(np.random.default_rng(1), {"a": (1, 1)})))
    )
    most = len(report.page().encode()) - 5000
    monkeypatch.setattr(report_page, "MAX_BYTES", most)
    page = report.page()
    assert len(page.encode()) < most
    assert page.count("<figure") == 2 and "leaves out 1 chart" in page


@pytest.mark.parametrize(
    "name", ["__proto__", "constructor", "datum.x]'\"\\", "12", "null", "黑巧"]
)
def test_any_name_is_drawn_as_it_is(tmp_path, name):
    run = write_run(tmp_path, variant(np.random.default_rng(1), {name: (1, 1), "b": (1, 1)}, 50))
    report = Report(Runs.open(run))
    for chart in ("seats", "scores-by-seat"):  # in a legend, and as a title
        svg = chart_named(chart, report).svg(600)
        assert name in texts(svg) and "NaN" not in svg


def test_a_folded_game_stops_and_a_swiped_table_keeps_its_names(full, browser):
    with opened(browser, full / "r.html", PHONE) as page:
        page.clock.install()
        game = page.locator(".player").first
        game.get_by_label("Play or pause").click()
        page.clock.run_for(2000)
        page.get_by_text("A typical game").click()
        game.locator("[data-action=play] [d='M2 1l9 5-9 5z']").wait_for(state="attached")
        placed = game.locator(".tile").count()
        page.clock.run_for(5000)
        assert 0 < placed == game.locator(".tile").count() < 48

        swiped = page.locator("#variants .scrolls")
        assert swiped.evaluate("box => (box.scrollLeft = 300, box.scrollLeft)") > 100
        names = swiped.locator("td:first-child, .group span").all()
        assert names and all(0 <= name.bounding_box()["x"] < 40 for name in names)


def test_in_print_nothing_is_cut_off_and_no_control_shows(full, browser):
    with opened(browser, full / "r.html", 688) as page:  # A4 within its margins
        page.emulate_media(media="print")
        assert page.locator(".answer span:visible").count() == 3
        assert page.locator(":is(nav, button, summary):visible").count() == 0
        cut = "e => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight + 1"
        assert not page.locator(".scrolls, pre").evaluate_all(f"all => all.some({cut})")


def smarties_sweep(path, lists):
    sweep = ("--set", f"sweep.rules.smarties={lists}", "--set", "sweep.rules.unplayed_tiles=[0,1]")
    play(path, "--bot", "greedy", "--games", 40, "--seed", 1, *sweep, command="sweep")
    return Report(Runs.open(path))


def test_a_curve_includes_the_base_however_its_smarties_are_written(tmp_path):
    report = smarties_sweep(tmp_path, "[[6,6],[7,6]]")
    assert "With" not in chart_named("curve-unplayed_tiles-first_seat_result", report).caption
    [panel] = chart_named("curve-smarties-first_seat_result", report).panels
    assert [point.position for point in panel.points] == ["[6, 6]", "[7, 6]"]


def test_lists_with_no_order_make_no_curve(tmp_path):
    report = smarties_sweep(tmp_path, "[[6,6],[7,5],[5,7]]")
    names = chart_names(report)
    assert "curve-smarties-first_seat_result" not in names
    assert "smarties = [7, 5]" in texts(
        chart_named("differences-first_seat_result", report).svg(900)
    )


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
    report = Report(Runs.open(write_run(tmp_path, MadeUp(round_robin("ab"), results))))
    drawn = texts(chart_named("head-to-head", report).svg(470))
    assert shown in drawn
    assert f"<td>{4001 - lost:,}</td><td>{lost - 1}</td>" in report.page()
    assert "of the wins" not in " ".join(line.text for line in report.findings[0].lines)


def test_three_bots_head_to_head_add_up_to_their_games(tmp_path):
    seatings = round_robin("abc", 3)
    results = luce_results(np.random.default_rng(1), np.zeros((6, 3)), 50)
    run = write_run(tmp_path, MadeUp(seatings, results, rules=Rules(players=3)))
    won = {bot: int(results[:, np.array(seatings) == bot].sum()) for bot in "abc"}
    for pair, *counts, _ in Report(Runs.open(run)).sections[0].tables[1].rows:
        one, other = (won[bot] for bot in pair.split(" v "))
        assert list(map(int, counts)) == [300, one, other, 300 - one - other]


def test_with_three_players_an_even_lead_is_level(tmp_path):
    rng, rules = np.random.default_rng(1), Rules(players=3)
    made = variant(rng, {"ann": (1, 1, 1)}, 400, moves=random_moves(rng, (400, 1), rules))
    report = Report(Runs.open(write_run(tmp_path, made)))
    [panel] = chart_named("first-seat-lead", report).panels
    assert panel.points[-1].low < 0 < panel.points[-1].high


def test_long_names_that_differ_late_keep_labels_of_their_own(tmp_path):
    names = [f"{'a_rather_long_name_' * 3}{n}{tail}" for n in (1, 2) for tail in ("", "_x" * 20)]
    results = luce_results(np.random.default_rng(1), np.zeros((12, 2)), 20)
    report = Report(Runs.open(write_run(tmp_path, MadeUp(round_robin(names), results))))
    for chart in ("ratings", "scores-by-bot"):
        labels = [text for text in texts(chart_named(chart, report).svg(330)) if "…" in text]
        assert len(set(labels)) == 4 and all(re.search("[12]", label) for label in labels)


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
