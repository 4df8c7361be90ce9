"""The page on the library runs, and so does the example notebook, in a real kernel and on Ray."""

import shutil
import sys

import nbformat
import pytest

from tests.test_manual import ROOT, blocks_of
from tests.tournament.namespaces import Machine


def test_the_page_runs_and_optuna_finds_a_stronger_bot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "configs", "configs")
    names = {}
    for _, code in blocks_of("docs/python.md"):
        exec(code, names)
    assert names["fresh"]["result_low"] > 0.55


@pytest.mark.slow
def test_the_notebook_runs_and_shows_its_results(tmp_path):
    shutil.copy(ROOT / "docs/example.ipynb", tmp_path)
    execute = "from nbclient.cli import main; main(['--inplace', 'example.ipynb'])"
    homes = dict.fromkeys(("JUPYTER_DATA_DIR", "IPYTHONDIR"), str(tmp_path / "jupyter"))
    with Machine() as machine:
        machine.run(sys.executable, "-c", execute, cwd=tmp_path, environment=homes)
        machine.assert_left_clean()
    cells = nbformat.read(tmp_path / "example.ipynb", as_version=4).cells

    def outputs(code, kind):
        (cell,) = (c for c in cells if c.cell_type == "code" and code in c.source)
        return [output for output in cell.outputs if output.output_type == kind]

    def shown(code):
        return outputs(code, "execute_result")[0].data["text/html"]

    assert "close_games" in shown("simulator.sweep(")
    assert "<iframe" in shown("run.report()") and "<iframe" in shown("run.replay(")
    assert "late_stacks" in shown("run.balance(")
    assert "handicap=[4,0]" in shown("simulator.tune(")
    assert "careful:price=0" in shown("def careful(")
    assert "careful leads greedy" in shown("simulator.compare(")
    assert outputs("simulator.sweep(", "display_data"), "no progress was shown"
    streams = [o for cell in cells for o in cell.get("outputs", []) if o.output_type == "stream"]
    assert [stream.text for stream in streams if stream.name == "stderr"] == []
