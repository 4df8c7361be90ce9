"""What a bot prints or logs is not lost."""

import gzip

import pytest

from simulator.bots.supervise.client import stop_supervisor
from simulator.records import writer
from tests.bots.helpers import run, write
from tests.bots.test_programs import program
from tests.commands import bots, manifest, play, schokoly

TALKER = """
    from pathlib import Path
    DIARY = open(Path(__file__).with_name("diary.txt"), "w")
    def choose(view, moves, rng):
        print("said", end=" ")
        DIARY.write("noted\\n")
        return moves[0]
"""


def logs_of(folder):
    return {file.name: file.read_text() for file in (folder / "logs").rglob("*") if file.is_file()}


def test_buffered_files_are_written_out_and_closed(tmp_path):
    code = f"""
        import atexit, gzip
        PLAIN, PACKED = open("{tmp_path}/plain", "a"), gzip.open("{tmp_path}/packed", "at")
        atexit.register(PACKED.write, "bye")
        def choose(view, moves, rng):
            PLAIN.write("move\\n"), PACKED.write("move\\n")
            return moves[0]
    """
    body = "diary.write('x' * (reply == 0))"
    writes = program(tmp_path, body, f"diary = open('{tmp_path}/diary', 'a')")
    run(write(tmp_path, {"bot.py": code}), writes, games=40)
    assert (tmp_path / "plain").read_text() == "move\n" * 960
    stop_supervisor()
    assert gzip.decompress((tmp_path / "packed").read_bytes()) == b"move\n" * 960 + b"bye"
    assert (tmp_path / "diary").read_text() == "x" * 960


@pytest.mark.parametrize("workers", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_prints_and_diaries_are_kept_with_the_run(tmp_path, workers):
    body = "reply is None or (diary.write('move\\n'), print('thought', file=sys.stderr))"
    writes = program(tmp_path, body, "diary = open('diary.log', 'a')")
    players = bots(write(tmp_path, {"talker.py": TALKER}), writes)
    result = schokoly(
        "run", *players, "--games", 8, "--workers", workers, "--out", tmp_path / "run"
    )
    assert f"is in {tmp_path}/run/logs" in result.err
    logs = logs_of(tmp_path / "run")
    assert sorted(logs.pop("printed.log").split()) == ["said"] * 192 + ["thought"] * 192
    assert logs == {"diary.txt": "noted\n" * 192, "diary.log": "move\n" * 192}


def test_what_is_not_kept_gets_a_remark(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MAX_LOG_BYTES", 100)
    code = TALKER + "    Path(__file__).with_name('table.bin').write_bytes(bytes(9))"
    play(tmp_path / "run", *bots(write(tmp_path, {"talker.py": code})), "--games", 3)
    assert sum(map(len, logs_of(tmp_path / "run").values())) == 100
    binary, cut = manifest(tmp_path / "run")["remarks"]
    assert "wrote table.bin" in binary and "cut short" in cut
