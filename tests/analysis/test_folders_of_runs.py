"""`runs`, and a folder of runs in the place of a run."""

import json
import os
import shutil
from dataclasses import replace
from datetime import datetime

import pytest

import simulator
from simulator.records.writer import RunWriter
from tests.analysis.made_up import write_run
from tests.analysis.printed import csv_rows
from tests.analysis.test_balance import variant
from tests.commands import edit_manifest, parts, play, refused, schokoly
from tests.test_manual import ROOT


def made_up(folder, began, title="", **rules):
    run = write_run(folder, replace(variant({"a": 0.5}, 12, **rules), name="base"), seed=began)
    edit_manifest(run, lambda stored: stored.update(began=began))
    edit_manifest(run, lambda stored: stored["config"].update(title=title))
    return run


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made_up(tmp_path / "results/may/small", 100, "Small hands", hand_size=2)
    made_up(tmp_path / "results/june/small", 200, hand_size=3)
    made_up(tmp_path / "results/as-published", 300)
    made_up(tmp_path / "results/.trash/old", 400)
    (tmp_path / "results/may/circle").symlink_to(tmp_path / "results")
    return tmp_path / "results"


def test_runs_lists_each_run_once_and_the_oldest_first(results):
    rows = json.loads(schokoly("runs", "--format", "json").out)
    assert [row["folder"] for row in rows] == [
        "results/may/small",
        "results/june/small",
        "results/as-published",
    ]
    assert simulator.runs().row(0, named=True) == {
        "folder": "results/may/small",
        "title": "Small hands",
        "began": datetime.fromtimestamp(100),
        "command": "run",
        "bots": ["a"],
        "variants": 1,
        "games": 12,
        "status": "complete",
    }


def test_runs_tells_what_became_of_each(tmp_path):
    live, killed, damaged, broken = (made_up(tmp_path / str(n), n) for n in range(1, 5))
    for run in (live, killed):
        edit_manifest(run, lambda stored: stored.update(status="running"))
    parts(damaged, "scores")[0].unlink()
    (broken / "run.json").write_text("{")
    with RunWriter.reopen(live), pytest.warns(UserWarning, match="4/run.json is damaged"):
        statuses = simulator.runs(tmp_path).sort("folder")["status"].to_list()
    assert statuses == ["running", "interrupted", "damaged", "unreadable"]


def test_runs_lists_what_earlier_releases_stored(tmp_path):
    stored = shutil.copytree(ROOT / "tests/stored/c3032f0", tmp_path / "stored")
    for file in stored.rglob("*"):
        os.utime(file, (5000, 5000))
    table = simulator.runs(stored)
    assert {"league", "sweep", "tune"} <= set(table["command"])
    assert set(table["began"]) == {datetime.fromtimestamp(5000)}
    assert "unreadable" not in table["status"]


def test_a_folder_is_read_as_its_runs_by_their_titles_against_the_default_rules(results):
    run = simulator.open_run(results)
    assert run.variants.select("name", "run", "label").collect().rows() == [
        ("Small hands", "may/small", "Small hands"),
        ("june/small", "june/small", "3 tiles in hand"),
        ("base", "as-published", "Today's rules"),
    ]
    assert run.balance("first_seat_result")["difference"].is_null().to_list() == [
        False,
        False,
        True,
    ]
    query = "SELECT run, COUNT(*) AS n FROM games GROUP BY run ORDER BY run"
    assert [row["run"] for row in csv_rows("sql", results, query)] == [
        "as-published",
        "june/small",
        "may/small",
    ]
    # A row from each run, under one line of headings.
    assert schokoly("sql", results, "SELECT run FROM variants").out.count("\n") == 4


def test_verify_names_the_run_in_a_folder_that_has_a_problem(tmp_path):
    for name in "ab":
        play(tmp_path / name, "--bot", "random", "--games", 4, "--record", "scores")
    assert schokoly("verify", tmp_path).out.count("Verified 4 games") == 2
    (tmp_path / "b/variants.parquet").unlink()
    result = schokoly("verify", tmp_path)
    assert result.status == 1 and "b/variants.parquet" in result.out


def test_a_folder_without_runs(tmp_path):
    assert "holds no runs" in schokoly("runs", tmp_path).err
    refused(schokoly("runs", tmp_path / "absent"), "there is no folder")
    refused(schokoly("balance", tmp_path), "is not a run")


def test_a_title_is_stored_and_can_be_changed_later(tmp_path):
    play(tmp_path, "--bot", "random", "--games", 4, "--set", "title=2027", "--note", "For March.")
    assert simulator.runs(tmp_path)["title"].item() == "2027"
    play(tmp_path, "--resume", "--title", "=Second edition")
    assert csv_rows("runs", tmp_path)[0]["title"] == "'=Second edition"
    assert "For March." in simulator.open_run(tmp_path).report().html
