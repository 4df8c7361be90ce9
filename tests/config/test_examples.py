import json
import shlex
import tomllib

import pytest

from simulator.shipped_files import CONFIGS
from tests.commands import schokoly

EXAMPLES = sorted(CONFIGS.rglob("*.toml"))


def invoke(*arguments):
    result = schokoly(*arguments)
    assert result.status == 0, result.err
    return result


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
@pytest.mark.slow
def test_an_example_runs_by_the_command_in_its_comment(example, tmp_path):
    comment = next(line for line in example.read_text("utf-8").splitlines() if "  schokoly" in line)
    command, named, *options = shlex.split(comment)[2:]
    assert named == f"configs/{example.relative_to(CONFIGS)}"
    small = ("--games=4", "--workers=0", "--no-learn", *["--trials=6"] * ("--trials" in options))
    result = invoke(command, example, *small, "--format=json", "--out", tmp_path)
    manifest = json.loads((tmp_path / "run.json").read_bytes())
    assert manifest["status"] == "complete"
    varies = {"sweep", "variants"} & set(tomllib.loads(example.read_text("utf-8")))
    assert (len(manifest["variants"]) > 1) == bool(varies)
    if command != "tune":  # which prints only its best few
        assert {row["variant"] for row in json.loads(result.out)} == {
            variant["variant"] for variant in manifest["variants"]
        }


def test_a_sweep_needs_no_config_if_it_has_a_bot(tmp_path):
    small = ("--games=4", "--workers=0", "--format=json", "--out", tmp_path)
    refused = schokoly("sweep", *small)
    assert refused.status == 2 and "a CONFIG or a --bot" in refused.err
    rows = json.loads(invoke("sweep", "--bot=greedy", *small).out)
    assert {(row["variant"], row["lineup"]) for row in rows} == {(0, "greedy")}


def test_init_copies_the_examples_and_overwrites_nothing(tmp_path):
    folder = tmp_path / "new [folder]"
    invoke("init", folder)
    copies = sorted(folder.rglob("*.toml"))
    assert [path.read_bytes() for path in copies] == [path.read_bytes() for path in EXAMPLES]
    assert "own-count" in invoke("sweep", folder / "study/search.toml", "--dry-run").out
    copies[0].write_text("mine")
    copies[1].unlink()
    again = invoke("init", folder)
    assert copies[0].read_text() == "mine" and f"Kept your own {copies[0]}" in again.err
    assert again.out == f"{copies[1]}\n"
