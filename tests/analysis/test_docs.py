import re
import shlex

import pytest

from simulator.analysis.metrics import METRICS
from simulator.game.faces import tile_of
from tests.analysis.printed import DOCS, documented_metrics
from tests.commands import schokoly


def test_the_manual_defines_each_metric_as_the_code_does():
    assert documented_metrics() == [
        (metric.name, metric.key, metric.needs_moves, metric.summary) for metric in METRICS.values()
    ]


def test_the_recipes_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```(\w+)\n(.*?)```", (DOCS / "recipes.md").read_text("utf-8"), re.DOTALL)
    assert {language for language, _ in blocks} == {"sh", "python"}
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
            shown = capsys.readouterr().out
            assert re.search(r"0\.\d", shown), shown
            continue
        for line in code.splitlines():
            words = shlex.split(line)[1:]
            result = schokoly(*words, *["--workers", 0] * (words[0] == "sweep"))
            assert result.status == 0, result.err
            assert "thrifty" in result.out

    # Rotations are one tile, and neither bots nor variants are pooled.
    openings = names["openings"].pl()
    expected = {
        (row["variant"], row["lineup"], tile_of(row["key"])): row["value"]
        for row in names["run"].balance("opening_result").filter("self_play").to_dicts()
    }
    found = {(variant, bot, tile): result for variant, bot, tile, _, result in openings.rows()}
    assert found == pytest.approx(expected, abs=0.0051)
    assert openings["tile"].n_unique() == 12
