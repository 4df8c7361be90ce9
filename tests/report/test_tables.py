"""How the commands print a table, shown with tables that `sql` makes up."""

import csv
import io
import json

from tests.commands import schokoly
from tests.stored.test_format_1 import FIXTURE

NAMES = ["[red]", "=1+1", "@x", "-x", "a\x1b[31m\nb", "巧克力"]
RATINGS = """
    SELECT bot, elo::DOUBLE AS elo FROM (VALUES
        ('[red]', '-1.5'), ('=1+1', '2'), ('@x', NULL), ('-x', 'NaN'),
        ('a\x1b[31m\nb', '0'), ('巧克力', '1e7')
    ) AS ratings(bot, elo)
"""


def shown(query, form="table"):
    result = schokoly("sql", FIXTURE, query, "--format", form)
    assert result.status == 0, result.err
    return result.out


def test_a_table_shows_names_as_they_are_and_obeys_none():
    lines = shown(RATINGS).splitlines()
    names = ["[red]", "=1+1", "@x", "-x", r"a\x1b[31m\nb", "巧克力"]
    assert [line.split()[0] for line in lines[1:]] == names


def test_a_figure_that_was_rounded_to_nothing_has_no_sign():
    query = "SELECT ROUND(-0.02::DOUBLE, 1) AS points"
    assert shown(query, "csv").split() == ["points", "-0.0"]
    assert shown(query).split() == ["points", "0"]


def test_csv_holds_no_formula_and_keeps_negative_numbers():
    rows = list(csv.DictReader(io.StringIO(shown(RATINGS, "csv"))))
    assert [row["bot"] for row in rows[:4]] == ["[red]", "'=1+1", "'@x", "'-x"]
    assert [row["elo"] for row in rows[:3]] == ["-1.5", "2.0", ""]


def test_json_is_exact_and_valid():
    rows = json.loads(shown(RATINGS, "json"))
    assert [row["bot"] for row in rows] == NAMES
    assert [row["elo"] for row in rows[:4]] == [-1.5, 2.0, None, None]


def test_no_rows_still_parse():
    assert shown(f"{RATINGS} LIMIT 0", "json") == "[]\n"
    assert shown(f"{RATINGS} LIMIT 0", "csv") == "bot,elo\n"


def test_a_wide_table_is_one_line_a_row_in_a_pipe_and_wraps_in_a_terminal(monkeypatch):
    figures = [10**12 + n for n in range(20)]
    wide = "SELECT 'a' AS bot, " + ", ".join(f"{f} AS column_{n}" for n, f in enumerate(figures))
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    assert len(shown(wide).splitlines()) == 2
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    rows = [line for line in shown(wide).splitlines() if line.startswith("a ")]
    assert max(map(len, rows)) <= 80
    assert [int(word) for row in rows for word in row.split()[1:]] == figures
