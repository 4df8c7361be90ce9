"""Nothing that one bot does or leaves behind changes how another plays."""

import resource
import threading

import pytest

from simulator.bots.make import make_bots, with_parameters
from simulator.bots.supervise.client import stop_supervisor
from tests.bots.helpers import ends, play, write

REMEMBERS = """
    import helper
    SEEN = set()
    class Bot:
        def __init__(self, sign=1):
            import late
            self.seen = SEEN, helper.SEEN, late.SEEN
            for seen in self.seen:
                seen.add(sign)
        def choose(self, view, moves, rng):
            assert [len(seen) for seen in self.seen] == [1, 1, 1]
            return moves[0]
"""


def test_each_name_and_each_set_of_parameters_has_its_own_modules(tmp_path):
    files = {"bot.py": REMEMBERS, "helper.py": "SEEN = set()", "late.py": "SEEN = set()"}
    path = write(tmp_path, files)
    bots = make_bots([f"{path}:sign=1", f"{path}:sign=-1"])
    assert play(bots).faults == []
    for sign in (*range(2, 9), 2):  # as in a sweep, where the name stays
        assert play([with_parameters(bots[0], {"sign": sign}), bots[1]]).faults == []


def test_each_bot_has_its_own_folder_environment_and_generators(tmp_path):
    code = """
        import os, random, sys, warnings
        import numpy as np
        class Bot:
            def __init__(self, n=0):
                self.n = n
                os.chdir(["/", "/usr"][n])
                os.environ["WHO"] = os.environ[f"ONLY_{n}"] = str(n)
                sys.path.append(f"path {n}")
                sys.setrecursionlimit(900 + n)
                np.seterr(over=["raise", "ignore"][n])
                warnings.simplefilter(["error", "ignore"][n])
                random.seed(n), np.random.seed(n)
                self.twins = random.Random(n), np.random.RandomState(n)
            def choose(self, view, moves, rng):
                n = self.n
                assert os.getcwd() == ["/", "/usr"][n] and sys.getrecursionlimit() == 900 + n
                assert os.environ["WHO"] == str(n) and f"ONLY_{1 - n}" not in os.environ
                assert sys.path[-1] == f"path {n}" and f"path {1 - n}" not in sys.path
                assert np.geterr()["over"] == ["raise", "ignore"][n]
                assert warnings.filters[0][0] == ["error", "ignore"][n]
                assert random.random() == self.twins[0].random()
                assert np.random.normal() == self.twins[1].normal()
                return moves[0]
    """
    path = write(tmp_path, {"bot.py": code})
    assert play(make_bots([f"{path}:n=0", f"{path}:n=1"])).faults == []


@pytest.fixture
def few_descriptors():
    stop_supervisor()  # the next supervisor inherits the limit
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, before)
    stop_supervisor()


def test_leaks_cost_no_game_unless_one_game_is_too_much(tmp_path, few_descriptors):
    def leaky(name, leak):
        code = f"""
            import contextlib, os
            KEPT = []
            def choose(view, moves, rng):
                {leak}
                return moves[0]
        """
        return write(tmp_path, {f"{name}.py": code})

    victim = leaky("victim", "open(os.devnull).close()")
    for name, leak in {
        "files": "KEPT.append(open(os.devnull))",
        "memory": "KEPT.append(0); bytearray(2**60 * (len(KEPT) > 200))",
    }.items():
        played = play(make_bots([leaky(name, leak), victim]), 25)
        assert ends(played) == ["played"] * 25
        (remark,) = played.remarks
        assert f"{name}, victim had to be replaced (it ran out of memory or of open" in remark

    hog = "with contextlib.suppress(OSError): KEPT.extend(open(os.devnull) for _ in range(999))"
    assert ends(play(make_bots([leaky("hog", hog), victim]))) == ["crash"] * 2


def test_a_traceback_after_another_bots_segfault_is_its_own(tmp_path):
    once = f"os.path.exists('{tmp_path}/m') or (os.mkdir('{tmp_path}/m'), ctypes.string_at(0))"
    dies = f"import ctypes, os\ndef choose(view, moves, rng):\n    {once}\n    return moves[0]"
    raises = "def choose(view, moves, rng):\n    raise KeyError"
    bots = make_bots([write(tmp_path, {"a.py": dies}), write(tmp_path, {"b.py": raises})])
    details = [fault.detail for fault in play(bots).faults]
    assert [(text.count("Traceback"), "signal" in text) for text in details] == [(1, False)] * 2


def test_each_run_sees_the_callers_present_folder_and_environment(tmp_path, monkeypatch):
    code = """
        import os
        SEEN = open("note.txt").read(), os.environ["NOTE"]
        class Bot:
            def __init__(self, note=""):
                assert SEEN == (note, note)
            def choose(self, view, moves, rng):
                return moves[0]
    """
    path, faults = write(tmp_path, {"bot.py": code}), []
    for note in ("one", "two"):
        write(tmp_path / note, {"note.txt": note})
        monkeypatch.chdir(tmp_path / note)
        monkeypatch.setenv("NOTE", note)
        thread = threading.Thread(
            target=lambda note=note: faults.append(play(make_bots([f"{path}:note={note}"])).faults)
        )
        thread.start()
        thread.join()
    assert faults == [[], []]
