import csv
import io
import json

import polars as pl

from simulator.report.tables import print_frame, print_table

NAMES = ["[red]", "=1+1", "@x", "-x", "a\x1b[31m\nb", "巧克力"]
FRAME = pl.DataFrame({"bot": NAMES, "elo": [-1.5, 2.0, None, float("nan"), 0.0, 1e7]})


def test_a_table_shows_names_as_they_are_and_obeys_none(capsys):
    print_frame(FRAME, "table")
    lines = capsys.readouterr().out.splitlines()
    shown = ["[red]", "=1+1", "@x", "-x", r"a\x1b[31m\nb", "巧克力"]
    assert [line.split()[0] for line in lines[1:]] == shown


def test_a_figure_that_was_rounded_to_nothing_has_no_sign(capsys):
    print_frame(pl.DataFrame({"points": pl.Series([-0.02]).round(1)}), "table")
    assert capsys.readouterr().out.split() == ["points", "0"]


def test_csv_holds_no_formula_and_keeps_negative_numbers(capsys):
    print_frame(FRAME, "csv")
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert [row["bot"] for row in rows[:4]] == ["[red]", "'=1+1", "'@x", "'-x"]
    assert [row["elo"] for row in rows[:3]] == ["-1.5", "2.0", ""]


def test_json_is_exact_and_valid(capsys):
    print_frame(FRAME, "json")
    rows = json.loads(capsys.readouterr().out)
    assert [row["bot"] for row in rows] == NAMES
    assert [row["elo"] for row in rows[:4]] == [-1.5, 2.0, None, None]


def test_no_rows_still_parse(capsys):
    print_frame(FRAME.clear(), "json")
    print_frame(FRAME.clear(), "csv")
    assert capsys.readouterr().out == "[]\nbot,elo\n"


def test_a_wide_table_is_one_line_a_row_in_a_pipe_and_wraps_in_a_terminal(capsys, monkeypatch):
    wide = pl.DataFrame({"bot": ["a"]} | {f"column_{n}": [10**12 + n] for n in range(20)})
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    print_table(wide)
    assert len(capsys.readouterr().out.splitlines()) == 2
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    print_table(wide)
    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith("a ")]
    assert max(map(len, rows)) <= 80
    assert [int(word) for row in rows for word in row.split()[1:]] == list(wide.row(0)[1:])
