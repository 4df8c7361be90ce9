"""Functions and classes as bots, as a notebook or a script defines them."""

import functools
import linecache
import os
import pickletools
import re
import subprocess
import sys
import textwrap
import threading
from dataclasses import replace

import numpy as np
import pytest

from simulator import BadInputError
from simulator.bots.copies import restore_sources, save_bots
from simulator.bots.find.objects import from_object
from simulator.bots.make import make_bots, with_parameters
from simulator.bots.source import originals_changed
from tests.bots.helpers import FIRST, ends, play, run, write

CELL = """
    import dataclasses, enum, functools
    import numpy as np

    WEIGHTS = np.array([1.0, 2.0])
    WORDS = {"dark", "milk", "white", "nut"}

    class Mood(enum.Enum):
        CALM = 1

    @dataclasses.dataclass
    class Plan:
        depth: int = 2

    @functools.cache
    def steps(n):
        return n and 1 + steps(n - 1)

    PLAN = Plan()

    class Mine:
        def __init__(self, sign=1):
            self.sign = sign

        def choose(self, view, moves, rng):
            assert "nut" in WORDS and Mood.CALM.value and "a" in {"a", "b", "c"}
            if view.turn > 99:
                np.random.seed(0)
            scores = view.scores_after(moves)[:, view.side]
            return moves[(scores * self.sign * WEIGHTS[0] * steps(PLAN.depth)).argmax()]
"""


def cell(code, name="<cell 1>"):
    """Run the code as a notebook would, and return its globals."""
    code = textwrap.dedent(code)
    linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
    namespace = {"__name__": "__main__"}
    exec(compile(code, name, "exec"), namespace)
    return namespace


def bots_from(*objects):
    texts, sources = zip(*map(from_object, objects), strict=True)
    return make_bots(texts, {source.target: source for source in sources})


def test_a_class_plays_as_its_file_does_and_a_run_keeps_it(tmp_path):
    text, source = from_object(functools.partial(cell(CELL)["Mine"], sign=np.int64(-1)))
    (bot,) = make_bots([text], {source.target: source})
    file = write(tmp_path, {"mine.py": CELL + "\n    Bot = Mine"})
    assert bot.name == "mine:sign=-1"
    played = play([bot])
    assert played.faults == []
    assert played.moves.x.tolist() == play(make_bots([f"{file}:sign=-1"])).moves.x.tolist()
    assert played.moves.x.tolist() != play([with_parameters(bot, {"sign": 1})]).moves.x.tolist()
    save_bots([bot], tmp_path / "bots")
    assert make_bots([text], restore_sources(tmp_path / "bots")) == [bot]
    assert not originals_changed(source)


def test_identity_follows_code_and_values_but_not_the_cell_or_the_process(tmp_path):
    def target(code, name="<cell 1>"):
        return from_object(cell(code, name)["Mine"])[0]

    first = target(CELL)
    assert first == target(f"\n\n    unused = 1\n{CELL}", "<cell 2>")
    changes = [("1.0", "1.5"), ("argmax", "argmin"), ("Plan()", "Plan(3)"), ("1 + ", "2 + ")]
    assert len({first, *(target(CELL.replace(*change)) for change in changes)}) == 5

    ending = (
        "\n    from simulator.bots.find.objects import from_object\n    print(from_object(Mine)[0])"
    )
    printed = {
        subprocess.check_output(
            [sys.executable, write(tmp_path, {f"script{seed}.py": "\n" * seed + CELL + ending})],
            env=os.environ | {"PYTHONHASHSEED": str(seed)},
        )
        for seed in (1, 2, 3)
    }
    assert len(printed) == 1 and printed.pop().startswith(b"mine@")


def test_a_functions_keywords_are_parameters_and_its_traceback_shows_its_lines():
    function = cell("""
        def picky(view, moves, rng, table, fatal=99):
            assert view.turn != fatal, table.sum()
            return moves[0]
    """)["picky"]
    (bot,) = bots_from(functools.partial(function, table=np.ones(3), name="P"))
    assert bot.name == "P" and ends(play([bot])) == ["played"] * 2
    detail = play([with_parameters(bot, {"fatal": 4})]).faults[0].detail
    assert "    assert view.turn != fatal, table.sum()\n" in detail
    assert detail.endswith("AssertionError: 3.0")


def test_a_local_module_travels_as_it_is_in_memory(tmp_path, monkeypatch):
    code = """
        INDEX, CALLS = 0, 0
        def pick(moves):
            global CALLS
            CALLS += 1
            return moves[INDEX]
    """
    write(tmp_path, {"beside.py": code})
    monkeypatch.syspath_prepend(tmp_path)
    namespace = cell("""
        import beside
        beside.INDEX = -1
        def mine(view, moves, rng):
            assert beside.pick(moves) == moves[-1] and beside.CALLS
            return moves[0]
        def late(view, moves, rng):
            import beside
    """)
    with pytest.raises(BadInputError, match="late imports the local module beside"):
        run(namespace["late"])
    bots = bots_from(namespace["mine"])
    del sys.modules["beside"]
    (tmp_path / "beside.py").unlink()
    assert play(bots).faults == []


def test_a_compiled_function_with_its_parameters_and_kernels(tmp_path):
    code = """
        from simulator import api
        PARAMETERS = api.Parameters()
        NTH = PARAMETERS.add("nth", 1, low=0, high=1)
        @api.inline
        def wanted(mind):
            return int(api.parameter(mind, NTH))
        @api.compiled
        def quick(table, hand, mind):
            return api.nth_placement(table, hand, wanted(mind))
    """
    (bot,) = bots_from(cell(code)["quick"])
    assert bot.description.compiled and bot.source.target == from_object(cell(code)["quick"])[0]
    (plain,) = make_bots([write(tmp_path, {"plain.py": FIRST})])
    turns = [
        play([each]).moves.x[:2].tolist() for each in (with_parameters(bot, {"nth": 0}), plain)
    ]
    assert turns[0] == turns[1] and play([bot]).faults == []
    scores = run(cell(code)["quick"]).scores.collect()
    assert scores.select("bot", "end").unique().rows() == [("quick", "played")]


def test_the_stored_files_name_no_internal_module():
    namespace = cell("""
        import functools
        from simulator import api
        from simulator.api import encoding
        observe = encoding.observe
        PARAMETERS = api.Parameters()
        NTH = PARAMETERS.add("nth", 0)
        @api.kernel
        def wanted(mind):
            return int(api.parameter(mind, NTH))
        @api.compiled
        def quick(table, hand, mind):
            return api.nth_placement(table, hand, wanted(mind))
        @functools.cache
        def first():
            return observe and encoding.ACTIONS and 0
        GREEDY = api.load_bot("greedy")
        policy = api.Policy(lambda seen, rng: GREEDY and seen["action_mask"].argmax() + first())
    """)
    for bot in (namespace["quick"], namespace["policy"]):
        _, source = from_object(bot)
        strings = [str(v) for _, v, _ in pickletools.genops(source.files[f"{source.stem}.pickle"])]
        assert {text for text in strings if text.startswith("simulator")} <= {"simulator.api"}
        assert b"simulator" not in source.files[f"{source.stem}.py"]
    assert play(bots_from(namespace["policy"]), 1).faults == []


def test_the_names_in_the_files_of_version_0_1_still_load():
    names = [
        "simulator.plugins.pickling _moved",
        "simulator.plugins.pickling _same",
        "simulator.plugins.pickling _cached",
        "simulator.game.declarations CompiledChoice",
        "simulator.game.declarations Parameter",
        "simulator.game.encoding observe",
        "simulator.engine.native.compiler inline",
    ]
    text, source = from_object(cell(FIRST)["choose"])
    stub = source.files["choose.py"].replace(b"schokoly_object_bot", b"simulator.plugins.objects")
    # The opcodes GLOBAL and POP look each name up and drop it.
    look_ups = "".join("c{}\n{}\n0".format(*name.split()) for name in names).encode()
    old = {"choose.py": stub, "choose.pickle": look_ups + source.files["choose.pickle"]}
    (bot,) = make_bots([text], {source.target: replace(source, files=source.files | old)})
    assert bot.name == "choose"


def test_another_python_is_refused():
    text, source = from_object(cell(FIRST)["choose"])
    main = re.sub(rb'python=".*"', b'python="3.7"', source.files["choose.py"])
    source = replace(source, files=source.files | {"choose.py": main})
    with pytest.raises(BadInputError, match=r"under Python 3\.7, and cannot play under 3\."):
        make_bots([text], {source.target: source})


def test_an_object_that_cannot_be_a_bot_is_refused():
    locked = cell("def locked(view, moves, rng):\n    LOCK.acquire()")
    locked["LOCK"] = threading.Lock()
    for bot, message in [
        (3, "type int cannot be a bot"),
        (cell(CELL)["Mine"](), "give Mine or functools.partial(Mine, KEY=VALUE)"),
        (cell(CELL)["Plan"], "the class Plan has no method choose"),
        (lambda view: None, "must take (view, moves, rng)"),
        (functools.partial(cell(CELL)["Mine"], 1), "keywords only"),
        (locked["locked"], "cannot pickle '_thread.lock' object"),
    ]:
        with pytest.raises(BadInputError, match=re.escape(message)):
            from_object(bot)
