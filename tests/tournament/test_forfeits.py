import polars as pl

from tests.commands import bots, manifest, play, rows, schokoly

FICKLE = """
def choose(view, moves, rng):
    if view.turn in (10, 11) and rng.random() < 0.3:
        raise ValueError("out of \\x1b[2J chocolate")
    return rng.choice(moves)
"""
BROKEN = "def choose(view, moves, rng):\n    return 1 / 0\n"
SLOW = """
import time
def choose(view, moves, rng):
    time.sleep(60 * (view.turn == 4))
    return moves[0]
"""


def written(tmp_path, name, source):
    (tmp_path / name).write_text(source)
    return tmp_path / name


def test_the_summary_counts_forfeits_and_shows_the_first(tmp_path):
    out = tmp_path / "a run"
    bot = written(tmp_path, "fickle.py", FICKLE)
    result = play(out, *bots("random", bot), "--games", 60, "--seed", 1)
    crashes = rows(out, "scores").filter(end="crash")
    assert set(crashes["bot"]) == {"fickle"}
    assert f"fickle forfeited {crashes.height} games ({crashes.height} crash)" in result.err
    assert f'File "{bot}", line 4' in result.err
    assert f"schokoly bots debug '{out}' {crashes['game_id'].min()}\n" in result.err
    assert "\x1b" not in result.err
    assert (manifest(out)["status"], manifest(out)["time_limit_struck"]) == ("complete", False)
    assert schokoly("verify", out).status == 0

    extended = play(out, "--resume", "--games", 100)
    assert f"forfeited {rows(out, 'scores').filter(end='crash').height} games" in extended.err


def test_a_bot_that_forfeits_all_its_first_games_stops_the_run(tmp_path):
    out = tmp_path / "run"
    options = [*bots("greedy", written(tmp_path, "broken.py", BROKEN)), "--games", "100M"]
    for words in (options, ["--resume"]):
        result = schokoly("run", "--workers", 0, "--out", out, *words)
        assert (result.status, result.out) == (1, "")
        assert "broken finished none of its first 20 games (crash: ZeroDivisionError" in result.err
        assert "bots debug" in result.err
        assert manifest(out)["status"] == "interrupted"


def test_the_manifest_says_that_a_time_limit_struck(tmp_path):
    options = [*bots("random", written(tmp_path, "slow.py", SLOW)), "--move-seconds", 0.5]
    result = play(tmp_path / "run", *options, "--games", 2)
    assert manifest(tmp_path / "run")["time_limit_struck"]
    assert "slow forfeited 1 game (1 timeout)" in result.err
    assert "wall-clock time, which a busy machine can use up" in result.err
    forfeited = rows(tmp_path / "run", "scores").filter(pl.col("end") != "played")
    assert forfeited.select("bot", "end", "result", "score").rows() == [
        ("slow", "timeout", 0, None),
        ("random", "walkover", 1, None),
    ]


def test_an_error_of_any_text_and_length_is_a_forfeit(tmp_path):
    odd = FICKLE.replace('"out of \\x1b[2J chocolate"', '("gew\\udce4hlt " * 9999 + "\\n") * 99')
    out = tmp_path / "run"
    result = play(out, *bots("random", written(tmp_path, "odd.py", odd)), "--games", 8, "--seed", 1)
    assert "ValueError: gew\\udce4hlt" in result.err
    assert (out / "run.json").stat().st_size < 150_000
