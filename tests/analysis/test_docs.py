import re
import shlex

from simulator.analysis.metrics import METRICS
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
