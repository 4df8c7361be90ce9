"""The study says what its tables say, and its script makes a table of each config."""

import re
import tomllib
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import polars as pl
import pytest

import simulator
from results import rerun

ROOT = Path(__file__).parents[1]
TABLES = {path.stem: path for path in ROOT.glob("results/study/*.csv")}
SECTIONS = re.split(r"^#+ ", (ROOT / "results/README.md").read_text("utf-8"), flags=re.MULTILINE)
#: A decimal that is neither the reach of an interval nor the study's aim.
FIGURE = re.compile(r"(?<!± )(?<!within )(?<![\d.])[−+]?\d+\.\d+")


def unfounded(text, names):
    """The figures of `text` that no value or difference in these tables rounds to."""
    cells = [
        cell
        for name in names
        for column in pl.read_csv(TABLES[name]).select("^(value|difference)$")
        for cell in column.cast(pl.Float64).drop_nulls()
    ]

    def founded(figure):
        number, half_a_digit = float(figure.replace("−", "-")), 0.501 / 10 ** figure[::-1].find(".")
        return any(abs(cell - number) <= half_a_digit for cell in cells)

    return [figure for figure in FIGURE.findall(text) if not founded(figure)]


def test_no_table_is_left_over_from_a_config_that_is_gone():
    last_rounds = (f"{part}-last-round" for part in rerun.WITH_LAST_ROUNDS)
    assert set(TABLES) == {*rerun.CONFIGS, *last_rounds, "confirm-challengers"}


@pytest.mark.parametrize("name", rerun.CONFIGS)
def test_a_table_has_the_variants_and_games_of_its_config_and_no_beaten_bot(name):
    config, table = tomllib.loads(rerun.CONFIGS[name].read_text("utf-8")), pl.read_csv(TABLES[name])
    assert set(table["learnt"]) == {f"{config.get('fits', 8)} fits"}
    assert table["forfeits"].sum() == 0
    if "variants" in config:
        assert set(table["name"]) == {"base", *config["variants"]}
    if "target" not in config:  # a search gives few games to the hopeless
        variant = ["players", "name"]
        games = table.unique([*variant, "lineup"]).group_by(variant).agg(pl.sum("games"))["games"]
        assert list(games) == pytest.approx([config["games"]] * len(games), rel=0.01)


@pytest.mark.parametrize(
    "section", [*filter(FIGURE.search, SECTIONS)], ids=lambda text: text.partition("\n")[0]
)
def test_a_sections_figures_are_in_the_tables_that_it_names(section):
    assert unfounded(section, re.findall(r"\(study/([\w-]+)\.csv\)", section)) == []


def test_every_seats_whole_interval_meets_the_aim_when_the_leader_begins():
    parts = ("confirm", "losers", "master-losers")
    tables = [pl.read_csv(TABLES[part]).filter(name="leader-begins") for part in parts]
    tables.append(pl.read_csv(TABLES["master-leader"]))
    seats = pl.concat(tables, how="vertical_relaxed").filter(metric="seat_result")
    assert seats.select("players", "lineup").n_unique() == 5 * 4  # five bots, four kinds of game
    for seat in seats.to_dicts():
        fair = 1 / 3 if seat["players"] == 3 else 1 / 2
        assert fair - 0.03 < seat["low"] < seat["high"] < fair + 0.03, seat


def test_the_readme_quotes_the_study():
    readme = (ROOT / "README.md").read_text("utf-8")
    quoted = FIGURE.findall(readme.partition("## Is Schokoly fair?")[2].partition("\n## ")[0])
    assert quoted and set(quoted) <= set(FIGURE.findall("".join(SECTIONS)))


SMALL = """
games = 90
seed = 1
fits = 2
bots = ["expert"]
rules.unplayed_tiles = 24
variants.leader-begins.rules.house_rules = ["leader_begins"]
"""


def test_the_script_resumes_and_reads_the_last_round_from_the_records(tmp_path, monkeypatch):
    (tmp_path / "study").mkdir()
    (tmp_path / "confirm.toml").write_text(SMALL)
    monkeypatch.setattr(rerun, "RUNS", tmp_path / "study-runs")
    monkeypatch.setattr(rerun, "TABLES", tmp_path / "study")
    monkeypatch.setattr(rerun, "CONFIGS", {"confirm": tmp_path / "confirm.toml"})
    monkeypatch.setattr(rerun, "REMATCH_GAMES", 12)
    monkeypatch.setenv("SCHOKOLY_LEARNING_EFFORT", "0.01")

    def play_and_read():
        rerun.play("confirm", simulator.Workers(0))
        return {path.stem: path.read_bytes() for path in tmp_path.glob("study/*.csv")}

    tables = play_and_read()
    assert set(tables) == {name for name in TABLES if name.startswith("confirm")}
    files = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("scores/*")}
    assert play_and_read() == tables
    assert files == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("scores/*")}

    last_rounds = pl.read_csv(tables["confirm-last-round"]).filter(name="leader-begins")
    for players in (2, 3, 4):
        run = simulator.open_run(tmp_path / f"study-runs/confirm-{players}")
        results = defaultdict(list)
        seats = run.scores.collect().rows_by_key(["game_id", "seat"], named=True, unique=True)
        for move in run.moves.filter(variant=1, turn=23 - players).collect().to_dicts():
            scores = [move[f"score_{side}"] for side in range(3 if players == 3 else 2)]
            if max(scores) - sorted(scores)[-2] in (1, 2):
                leader = seats[move["game_id"], scores.index(max(scores))]
                results[leader["fit"]].append(leader["result"])
        (value,) = last_rounds.filter(players=players)["value"]
        assert value == pytest.approx(fmean(map(fmean, results.values())), abs=1e-4)
