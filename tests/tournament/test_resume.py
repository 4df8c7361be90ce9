import shutil

import pytest

import simulator
from simulator.records.writer import RunWriter
from simulator.tournament import backlog
from simulator.tournament.resume import CannotResumeError
from tests.bots.helpers import write
from tests.commands import (
    assert_same_rows,
    bots,
    edit_manifest,
    manifest,
    parts,
    play,
    refused,
    schokoly,
    snapshot,
)

SWEEP = [*bots("random", "thrifty"), "--seed", 4, "--set", "sweep.rules.players=[3]"]
BOT = "def choose(view, moves, rng):\n    return moves[{}]\n"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    path = tmp_path_factory.mktemp("whole")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(backlog, "MAX_PART_GAMES", 20)
        play(path, *SWEEP, "--games", 100, command="sweep")
    return path


@pytest.fixture
def run(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "run")


def test_resuming_a_complete_run_touches_nothing(run):
    before = snapshot(run)
    assert "nothing to play" in play(run, "--resume").err
    assert "nothing to play" in play(run, "--resume", *SWEEP, "--players", 2, command="sweep").err
    assert snapshot(run) == before


def test_missing_and_damaged_parts_are_played_again(run, whole):
    scores, moves = parts(run, "scores"), parts(run, "moves")
    scores[0].unlink()
    moves[2].unlink()
    scores[3].write_bytes(scores[3].read_bytes()[:-20])
    moves[5].write_bytes(moves[5].read_bytes()[:200] + bytes(8) + moves[5].read_bytes()[208:])
    shutil.copy(scores[7], scores[8])
    min((run / "scores").iterdir()).write_bytes(b"")
    (run / "variants.parquet").unlink()
    assert "played again: 4" in play(run, "--resume").err
    assert_same_rows(run, whole)
    assert schokoly("verify", run).status == 0


def test_an_extended_run_has_the_rows_of_one_of_that_size(run, tmp_path):
    play(run, "--resume", "--games", 250)
    play(tmp_path / "larger", *SWEEP, "--games", 250, command="sweep")
    assert_same_rows(run, tmp_path / "larger")
    assert (manifest(run)["status"], manifest(run)["config"]["games"]) == ("complete", 250)


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        (["--seed", 5], "seed is 4 in the run and 5 here"),
        (["--set", "rules.hand_size=3"], "rules.hand_size is 4 in the run and 3 here"),
        (["--set", "bots.thrifty.price=1"], "bots.thrifty.price is not set in the run"),
        (["--set", "sweep.rules.players=[4]"], "sweep.rules.players is [3] in the run"),
        (["--record", "scores"], "record is"),
        (["--set", "bots=[greedy]"], "lacks the run's bot"),
        (["--games", 50], "games is 100 in the run and 50 here"),
    ],
)
def test_another_config_is_refused_by_name(run, words, phrase):
    parts(run, "scores")[0].unlink()
    before = snapshot(run)
    refused(schokoly("sweep", "--resume", "--workers", 0, "--out", run, *words), phrase)
    assert snapshot(run) == before


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        (lambda run: run.update(engine_behaviour=0), "the engine's behaviour has changed, from 0"),
        (lambda run: run["variants"][0]["bots"][1].update(identity="old"), "thrifty has changed"),
        (lambda run: run.update(command="tune"), "cannot be resumed or extended"),
        (lambda run: run.update(seed=9), "two seeds"),
        (lambda run: run.update(format_version=2), "newer"),
    ],
)
def test_a_run_that_would_go_on_differently_is_refused(run, change, phrase):
    edit_manifest(run, change)
    refused(schokoly("run", "--resume", "--workers", 0, "--out", run, "--games", 200), phrase)


@pytest.mark.parametrize(
    "change",
    [
        lambda run: run.update(engine_behaviour=0),
        lambda run: run.update(house_columns=False),
        lambda run: run.pop("house_columns"),
        lambda run: run["variants"][0]["bots"][1].update(identity="old"),
    ],
)
def test_a_run_that_only_another_release_can_resume_is_left_as_it_is(run, change):
    edit_manifest(run, change)
    parts(run, "scores")[0].unlink()
    before = snapshot(run)
    with pytest.raises(CannotResumeError, match=r"^cannot resume: .*, or start a new run$"):
        simulator.run(out=run, resume=True, workers=0)
    assert snapshot(run) == before


@pytest.mark.parametrize("key", ["games", "bots", "schedule", "repeats", "move_seconds", "rules"])
@pytest.mark.parametrize("words", [["verify"], ["run", "--resume", "--out"]], ids=" ".join)
def test_a_stored_config_that_was_edited_gets_one_line(run, key, words):
    for edit in (lambda config: config.update({key: "7"}), lambda config: config.pop(key)):
        edit_manifest(run, lambda stored, edit=edit: edit(stored["config"]))
        if key != "rules" or key in manifest(run)["config"]:  # no rules is the default ones
            refused(schokoly(*words, run, "--workers", 0), "run.json is damaged", key)


def test_a_second_command_is_refused_while_a_reader_is_not(run):
    with RunWriter.reopen(run):
        refused(schokoly("run", "--resume", "--workers", 0, "--out", run), "another command")
        assert schokoly("leaderboard", run).status == 0


def test_the_runs_own_copy_of_a_bot_plays(tmp_path):
    bot = tmp_path / "mine.py"
    bot.write_text(BOT.format(0))
    options = [*bots(bot, "random"), "--seed", 1]
    play(tmp_path / "whole", *options, "--games", 8)
    play(tmp_path / "run", *options, "--games", 2)
    assert "edited" not in play(tmp_path / "run", "--resume", "--games", 4).err
    bot.write_text(BOT.format(-1))
    assert f"{bot} has been edited" in play(tmp_path / "run", "--resume", "--games", 6).err
    bot.unlink()
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    play(moved, "--resume", "--games", 8)
    assert_same_rows(moved, tmp_path / "whole")


def test_a_config_resumes_from_a_moved_folder_unless_its_files_were_edited(tmp_path):
    files = {
        "study.toml": 'bots = ["./mine.py"]\nsweep.rules.house_rules = [["./flat.py"]]',
        "mine.py": BOT.format(0),
        "flat.py": "def allowed(table, move):\n    return not move.stacked\n",
    }
    play(tmp_path / "old/run", write(tmp_path / "old", files), "--games", 1, command="sweep")
    for name in ("mine.py", "flat.py"):
        config = write(tmp_path / "old", files | {name: files[name] + "# edited"})
        again = schokoly("sweep", config, "--resume", "--out", tmp_path / "old/run")
        refused(again, f"{name} has been edited since the run began")
    new = (tmp_path / "old").rename(tmp_path / "new")
    refused(schokoly("sweep", new / "study.toml", "--resume", "--out", new / "run"), "flat.py")
    play(new / "run", write(new, files), "--resume", "--games", 2, command="sweep")
    assert simulator.open_run(new / "run").games.collect().height == 4
