"""The study says what its tables say, and has a table for each config."""

import re
import tomllib
from pathlib import Path

import polars as pl
import pytest

ROOT = Path(__file__).parents[1]
TABLES = {path.stem: path for path in ROOT.glob("results/study/*.csv")}
CONFIGS = {path.stem: path for path in ROOT.glob("configs/study/*.toml")}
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


@pytest.mark.parametrize("name", sorted(CONFIGS | TABLES))
def test_a_table_has_the_variants_and_games_of_its_config(name):
    config, table = tomllib.loads(CONFIGS[name].read_text("utf-8")), pl.read_csv(TABLES[name])
    if "variants" in config:
        assert set(table["variant_name"]) == {"base", *config["variants"]}
    games = table.unique(["variant", "lineup"]).group_by("variant").agg(pl.sum("games"))["games"]
    assert list(games) == pytest.approx([config["games"]] * len(games), rel=0.01)
    assert table["forfeits"].sum() == 0


@pytest.mark.parametrize(
    "section", [*filter(FIGURE.search, SECTIONS)], ids=lambda text: text.partition("\n")[0]
)
def test_a_sections_figures_are_in_the_tables_that_it_names(section):
    assert unfounded(section, re.findall(r"\(study/([\w-]+)\.csv\)", section)) == []


def test_the_readme_quotes_the_study():
    readme = (ROOT / "README.md").read_text("utf-8")
    quoted = FIGURE.findall(readme.partition("## Is Schokoly fair?")[2].partition("\n## ")[0])
    assert quoted and set(quoted) <= set(FIGURE.findall("".join(SECTIONS)))
