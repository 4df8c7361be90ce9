import html
import re

import numpy as np
import polars as pl
import pytest

from simulator import open_run
from simulator.api import Rules
from simulator.records.manifest import RuleEntry
from tests.analysis.made_up import MadeUp, luce_results, round_robin, write_run
from tests.commands import bots, manifest, parts, play, refused, schokoly
from tests.report.browser import DESKTOP, PHONE, TABLET, in_view, opened
from tests.report.runs import BOT_NAMES, VARIANT_NAMES, handicap, variant
from tests.report.svg import texts


@pytest.fixture(scope="module")
def full(hostile, tmp_path_factory):
    """Return a folder that holds a report with every section, and its charts."""
    folder = tmp_path_factory.mktemp("report")
    assert not schokoly("report", hostile, "--out", folder / "r.html", "--charts", folder).status
    return folder


@pytest.mark.slow
def test_no_page_or_chart_holds_a_local_path(tmp_path):
    home = tmp_path / "zq home"
    files = {
        "mine.py": "class Bot:\n  def __init__(self, table='', n=0): pass\n"
        "  def choose(self, view, moves, rng): return rng.choice(moves)",
        "idea.py": "def allowed(table, move): return not move.stacked",
        "old/table.txt": "1",
        "new/table.txt": "2",
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    players = bots(*(f"{home}/mine.py:table={home}/{age}/table.txt" for age in ("old", "new")))
    settings = ("rules.unplayed_tiles=36", f'sweep.rules.house_rules=[[],["{home}/idea.py"]]')
    words = (f"--set={setting}" for setting in (*settings, "schedule=round-robin"))
    play(home / "run", *players, *words, "--games", 24, command="sweep")
    assert schokoly("report", home / "run", "--charts", home / "charts").status == 0
    run = open_run(home / "run")
    pages = [run.replay(10**10).html, run.review(0, worlds=2).page.html]
    pages += [
        path.read_text("utf-8") for path in (run.path / "report.html", *home.glob("charts/*"))
    ]
    assert len(pages) > 5
    for page in pages:
        assert "zq home" not in page and str(tmp_path)[:12] not in page
    assert all(f"./{name}" in pages[2] for name in files)
    assert "mine:table=./old/table.txt" in pages[0]


def test_a_reports_config_holds_no_local_path(tmp_path):
    config = {"bots": ["/home/zq/my bots/a.py:data=~/zq/a.txt"], "metrics": {"m": "margin /2/ 3"}}
    made = variant(np.random.default_rng(0), {"a": (0.5, 0.5)}, deals=5)
    page = html.unescape(open_run(write_run(tmp_path, made, **config)).report().html)
    assert "zq" not in page and '["./a.py:data=./a.txt"]' in page and "margin /2/ 3" in page


def sections(path):
    return re.findall(r'<section id="(.*?)"', path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("width", [DESKTOP, TABLET, PHONE])
def test_the_page_shows_every_section_and_names_stay_text(full, browser, width):
    assert sections(full / "r.html") == [
        "ideas",
        "variants",
        "base",
        "bots",
        "play",
        "games",
        "setup",
    ]
    with opened(browser, full / "r.html", width) as page:
        assert page.locator("img").count() == 0 and page.locator("script").count() == 10
        charts = page.locator("figure svg:visible")
        assert charts.count() == page.locator("figure").count() >= 10
        # Text that had been shrunk to fit would be illegible.
        scales = charts.evaluate_all("all => all.map(s => s.clientWidth / s.viewBox.baseVal.width)")
        assert min(scales) > 0.85
        assert all(name in page.inner_text(".verdicts") for name in BOT_NAMES)
        shown = [name.replace("\u202e", r"\u202e") for name in VARIANT_NAMES]
        assert all(name in page.inner_text("#variants table") for name in shown)
        assert all(name in page.inner_text(".verdicts") for name in shown)
        assert in_view(page, ".answer", ".verdicts article:first-of-type") or width == PHONE

        page.get_by_text("The greatest comeback").click()
        comeback = page.locator(".player").last
        page.wait_for_function("document.activeElement.matches('.player')")
        page.keyboard.press("Home")
        page.keyboard.press("ArrowRight")
        assert comeback.locator(".tile").count() == 1
        assert page.locator("#games .player").first.locator(".tile").count() == 48


def test_saved_charts_have_their_titles_and_labels(full):
    saved = {path.stem: texts(path.read_bytes()) for path in full.glob("*.svg")}
    assert {"ratings", "head-to-head", "heat-handicap-smarties-first_seat_result"} <= saved.keys()
    curve = saved["curve-handicap-first_seat_result"]
    assert {"The first seat's share of the wins, by head start", "fair", *BOT_NAMES} <= set(curve)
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
    typical, closest, comeback = map(int, re.findall(r"schokoly review run (\d+)<", page)[-3:])
    deficit = int(re.search(r"The winner was (\d+) points behind", page)[1])
    assert deficits.filter(game_id=comeback)["deficit"].item() == deficit
    assert deficit == deficits["deficit"].max()
    assert games.filter(game_id=closest)["margin"].item() == games["margin"].min()
    assert games.filter(game_id=typical)["lineup"].item() == BOT_NAMES[0]


def test_each_card_has_a_game_of_its_own_rules(full, hostile):
    page = (full / "r.html").read_text("utf-8")
    cards = re.findall(r'id="idea-(\d+)".*?schokoly review run (\d+)<', page, re.S)
    variants = dict(open_run(hostile).games.select("game_id", "variant").collect().rows())
    assert len(cards) == 6 and all(variants[int(game)] == int(idea) for idea, game in cards)


def test_the_header_has_the_title_the_note_and_any_house_rule(tmp_path):
    made = variant(
        np.random.default_rng(1), {"a": (1, 1)}, 5, rules=Rules(house_rules="calm_finish")
    )
    rule = RuleEntry(path=None, summary="No stacking on the last `turns` turns.", functions=[])
    run = write_run(tmp_path, made, manifest={"house_rules": {"calm_finish": rule}})
    schokoly("report", run, "--title", "<i>Second edition", "--note", "For <i>March")
    top = (run / "report.html").read_text("utf-8").partition('class="answer"')[0]
    assert "<h1>&lt;i&gt;Second edition" in top and "For &lt;i&gt;March" in top
    assert "No stacking on the last turn." in top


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
    assert explained == list(Rules().settings())


@pytest.mark.parametrize(
    ("shares", "claims"),
    [((0.4, 0.6), ["The second seat is favoured."]), ((0.5, 0.5), [])],
)
def test_the_page_names_a_planted_bias_and_no_other(tmp_path, browser, shares, claims):
    run = write_run(tmp_path / "run", variant(np.random.default_rng(1), {"ann": shares}))
    assert schokoly("report", run).out == f"{run / 'report.html'}\n"
    assert sections(run / "report.html") == ["findings", "play", "scores", "setup"]
    with opened(browser, run / "report.html") as page:
        assert page.locator(".clear h3").all_inner_texts() == claims
        assert str(tmp_path) not in page.content()


def test_the_base_and_the_metric_can_be_chosen(tmp_path):
    rng = np.random.default_rng(1)
    run = write_run(tmp_path / "run", *(handicap(rng, h, {"ann": (1 + h, 1)}) for h in range(3)))
    options = ("--base", 2, "--metric", "seat-gap", "--charts", tmp_path, "--chart-format", "png")
    assert str(tmp_path / "curve-handicap-seat_gap.png") in schokoly("report", run, *options).out
    assert "”, the first seat is favoured" in (run / "report.html").read_text("utf-8")
    refused(schokoly("report", run, "--base", 3), "unknown variant")
    refused(schokoly("report", run, "--metric", "draws"), "draw_rate")
    refused(schokoly("report", run, "--metric", "seat_result"), "for each seat")
    refused(schokoly("report", run, "--out", run / "run.json"), "not an .html file")
    refused(schokoly("report", run, "--chart-format", "png"), "--charts")


@pytest.mark.parametrize("kept", [0, 1, 9, 10, 13, 24])
def test_a_run_with_almost_no_games_still_has_a_report(tmp_path, kept):
    rng = np.random.default_rng(1)
    made = (handicap(rng, points, {"ann": (1, 1)}, 12) for points in range(3))
    run = write_run(tmp_path, *made, part_deals=1)
    for part in parts(run, "scores")[kept:]:
        part.unlink()
    page = open_run(run).report().html
    assert ("too few games" in page) == (kept < 10) and ("is unfinished" in page) == (kept > 0)


def test_a_run_of_scores_only_has_no_games_to_watch(tmp_path):
    run = write_run(tmp_path, variant(np.random.default_rng(1), {"ann": (1, 1)}, 50))
    schokoly("report", run)
    assert sections(run / "report.html") == ["findings", "play", "scores", "setup"]


def test_fifty_bots_with_long_names_fit_a_phone_and_five_megabytes(tmp_path, browser):
    seatings = round_robin([f"{n}{'<' * 195}" for n in range(50)])
    results = luce_results(np.random.default_rng(1), np.zeros((len(seatings), 2)), 10)
    run = write_run(tmp_path, MadeUp(seatings, results))
    schokoly("report", run)
    assert (run / "report.html").stat().st_size < 5e6
    with opened(browser, run / "report.html", PHONE) as page:
        assert page.locator("#bots tbody").first.locator("tr").count() == 50


def test_a_folded_game_stops_and_a_swiped_table_keeps_its_names(full, browser):
    with opened(browser, full / "r.html", PHONE) as page:
        page.clock.install()
        page.get_by_text("A typical game").first.click()
        game = page.locator(".player").first
        game.get_by_label("Play or pause").click()
        page.clock.run_for(2000)
        page.get_by_text("A typical game").first.click()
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
        assert page.locator(":is(.answer, .idea):visible").count() == 7
        assert page.locator(":is(nav, button, summary):visible").count() == 0
        cut = "e => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight + 1"
        assert not page.locator(".scrolls, pre").evaluate_all(f"all => all.some({cut})")
