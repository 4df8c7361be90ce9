"""Which files make up a bot, and that those alone are enough to play it."""

import pickle
import re
import shutil
import sys
import types

import pytest

from simulator import BadInputError
from simulator.bots.copies import restore_sources, save_bots
from simulator.bots.find.targets import find_source
from simulator.bots.make import make_bots
from simulator.bots.source import originals_changed
from tests.bots.helpers import FIRST, ends, play, run, write

WITH_HELPERS = {
    "my bot.v2.py": """
        import importlib, random
        from pathlib import Path
        import helper
        from kit.deep import tool

        DATA = ["weights.txt", "tables"]
        assert open("weights.txt").read() == "7"

        def choose(view, moves, rng):
            import late
            from . import dotted
            assert (Path(__file__).parent / "tables" / "one.bin").read_bytes() == b"1"
            assert importlib.import_module("by_name").VALUE + late.VALUE + dotted.VALUE == 6
            assert isinstance(rng, random.Random) and tool.VALUE == helper.second.VALUE
            return moves[0]
    """,
    "helper.py": "import second",
    "second.py": "VALUE = 4",
    "kit/__init__.py": "",
    "kit/deep/tool.py": "from ..shared import VALUE",
    "kit/shared.py": "from second import VALUE",
    "late.py": "VALUE = 1",
    "dotted.py": "VALUE = 2",
    "by_name.py": "VALUE = 3",
    "weights.txt": "7",
    "tables/one.bin": b"1",
}
UNRELATED = {
    ".env": "private",
    "other.py": "",
    "kit/unused.py": "",
    "random.py": "raise SystemExit",
    "tables/.DS_Store": "",
}


def test_its_imports_and_data_travel_and_nothing_else(tmp_path):
    folder = tmp_path / "café [1]"
    (bot,) = make_bots([write(folder, WITH_HELPERS | UNRELATED)])
    assert set(bot.source.files) == set(WITH_HELPERS)
    assert not list(folder.rglob("__pycache__"))
    shutil.rmtree(folder)
    assert ends(play([pickle.loads(pickle.dumps(bot))])) == ["played"] * 2


@pytest.mark.parametrize(
    "importing",
    [
        "import helper",
        "from . import helper",
        "import importlib; helper = importlib.import_module('helper')",
        "from importlib import import_module; helper = import_module('helper')",
        "helper = __import__('helper')",
    ],
)
def test_two_versions_keep_their_own_helpers(tmp_path, importing):
    bot = f"def choose(view, moves, rng):\n {importing}\n assert helper.SEAT == view.seat\n"
    written = [
        write(tmp_path / name, {"bot.py": bot + " return moves[0]", "helper.py": f"SEAT = {seat}"})
        + f":name={name}"
        for seat, name in enumerate(["v1", "v2"])
    ]
    bots = make_bots(written)
    assert bots[0].identity != bots[1].identity
    assert play(bots).faults == []


def test_each_version_unpickles_its_own_classes(tmp_path, monkeypatch):
    module = types.ModuleType("model")
    exec("class Model: pass", vars(module))
    monkeypatch.setitem(sys.modules, "model", module)
    files = {
        "bot.py": """
            import pickle
            DATA = ["model.pickle", "model.py"]
            def setup():
                global MODEL, SAVED
                SAVED = open("model.pickle", "rb").read()
                MODEL = pickle._loads(SAVED)  # from a library's frame, as joblib or torch would
            def choose(view, moves, rng):
                assert MODEL.seat == pickle.loads(SAVED).seat == view.seat
                return moves[0]
        """,
        "model.pickle": pickle.dumps(module.Model()),
    }
    written = [
        write(tmp_path / str(seat), files | {"model.py": f"class Model: seat = {seat}"})
        + f":name=v{seat}"
        for seat in range(2)
    ]
    assert play(make_bots(written)).faults == []


def test_a_folder_named_like_ours_is_the_users_own(tmp_path):
    files = {
        "strategies/mine.py": "import simulator.api\nfrom strategies.greedy import choose",
        "strategies/greedy.py": FIRST,
        "strategies/simulator/__init__.py": "raise SystemExit",
    }
    mine, greedy = make_bots([write(tmp_path, files), "greedy"])
    assert set(mine.source.files) == {"mine.py", "greedy.py"}
    assert greedy.description.compiled and not mine.description.compiled
    assert play([mine, greedy]).faults == []


def test_data_may_be_computed(tmp_path):
    data = "from pathlib import Path\nDATA = list(Path(__file__).parent.glob('*.npz'))\n"
    files = {"bot.py": data + FIRST, "a.npz": "", "b.npz": "", "c.txt": ""}
    assert set(find_source(write(tmp_path, files)).files) == {"bot.py", "a.npz", "b.npz"}


def test_identity_follows_every_file_and_parameter_but_not_the_folder(tmp_path):
    def identity(folder, changes, parameters=""):
        code = "class Bot:\n def __init__(self, x=1): pass\n def choose(self, v, m, r): pass"
        files = {"bot.py": f"import helper\nDATA = ['d']\n{code}", "helper.py": "", "d": "1"}
        return make_bots([write(tmp_path / folder, files | changes) + parameters])[0].identity

    plain = identity("a", {})
    assert plain == identity("b", {"unused.py": ""}) == identity("c", {}, ":x=1,name=other")
    changed = (
        identity("d", {"helper.py": "#"}),
        identity("e", {"d": "2"}),
        identity("f", {}, ":x=2"),
    )
    assert len({plain, *changed}) == 4


def test_how_bots_are_named(tmp_path):
    named = write(tmp_path, {"a.py": 'NAME = "Champion"\n' + FIRST})
    written = [" THRIFTY ", "Thrifty:Price=2", "random:trade=0.5,secure=0", "greedy:name=My Own"]
    bots = make_bots([*written, write(tmp_path, {"Mine.py": FIRST}), named])
    assert [bot.name for bot in bots] == [
        *("thrifty", "thrifty:price=2", "random:secure=0,trade=0.5", "My Own", "mine", "champion")
    ]


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (["gredy"], "unknown bot 'gredy'; did you mean 'greedy'?"),
        (["json"], "unknown bot 'json'"),
        (["mine"], "did you mean the file './mine.py'?"),
        (["./mien.py"], "did you mean 'mine.py'?"),
        (["thrifty:prize=1"], "did you mean 'price'?"),
        (["greedy", "Greedy"], "two bots are named 'greedy'"),
        (["mine.py", "v2/mine.py"], "two bots are named 'mine'"),
        (["greedy:name=a v b"], "joins the names of a lineup"),
    ],
)
def test_a_wrong_name_or_path_is_refused(tmp_path, monkeypatch, written, message):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"mine.py": FIRST, "v2/mine.py": FIRST + "#"})
    with pytest.raises(BadInputError, match=re.escape(message)):
        run(*written)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def choose(:", "bot.py, line 1: SyntaxError"),
        ("\nimport no_such_module", "bot.py, line 2: ModuleNotFoundError"),
        ("import sys; sys.exit(3)", "bot.py, line 1: SystemExit: 3"),
        ("import os; os._exit(3)", "ends its process (exit status 3)"),
        ("def chose(view, moves, rng): pass", "choose"),
        (FIRST + "def setup(): 1 / 0", "bot.py, line 3: ZeroDivisionError"),
        (FIRST + "DATA = ['gone.npz']", "'gone.npz' is not beside the bot"),
        (FIRST + "DATA = ['../up.npz']", "must lie in the bot's own folder"),
        ("open(__file__ + '.npz')", "is this one in its DATA?"),
        (FIRST + "DATA = 3", "DATA must be a list of files"),
    ],
)
def test_a_bot_that_cannot_be_loaded_is_refused_in_one_line(tmp_path, code, message):
    with pytest.raises(BadInputError, match=re.escape(message)) as refusal:
        run(write(tmp_path, {"bot.py": code}))
    assert str(tmp_path) in str(refusal.value) and "\n" not in str(refusal.value)


PACKAGE = {
    "choc/__init__.py": "",
    "choc/bots/__init__.py": "",
    "choc/bots/clever.py": """
        from choc.util import first
        DATA = ["book.txt"]
        class Clever:
            def choose(self, view, moves, rng):
                return first(moves)
        def choose(view, moves, rng):
            return moves[-1]
    """,
    "choc/bots/book.txt": "",
    "choc/util.py": "def first(moves): return moves[0]",
}
METADATA = {
    "choc-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: choc\nVersion: 1\n",
    "choc-1.dist-info/entry_points.txt": """
        [schokoly.strategies]
        Last = choc.bots.clever
        first = choc.bots.clever:Clever
    """,
}


def test_modules_and_entry_points_travel_too(tmp_path, monkeypatch):
    write(tmp_path / "site", PACKAGE | METADATA | {"choc/unused.py": ""})
    monkeypatch.syspath_prepend(tmp_path / "site")
    module, last, first = make_bots(["choc.bots.clever", "last", "First"])
    assert (module.name, last.name, first.name) == ("clever", "last", "first")
    assert set(module.source.files) == set(PACKAGE) and "choc" not in sys.modules
    shutil.rmtree(tmp_path / "site")
    (plain,) = make_bots([write(tmp_path, {"plain.py": FIRST})])
    xs = [play([bot]).moves.x.tolist() for bot in (module, last, first, plain)]
    assert xs[0] == xs[1] != xs[2] == xs[3]


def test_a_runs_copy_stands_in_for_the_original(tmp_path):
    written = [write(tmp_path / "own", WITH_HELPERS), "greedy"]
    bots = make_bots(written)
    save_bots(bots, tmp_path / "bots")
    assert not originals_changed(bots[0].source)
    (tmp_path / "own" / "late.py").write_text("VALUE = 0")
    assert originals_changed(bots[0].source)
    shutil.rmtree(tmp_path / "own")
    assert make_bots(written, restore_sources(tmp_path / "bots")) == bots

    next((tmp_path / "bots").rglob("late.py")).write_text("")
    with pytest.raises(BadInputError, match="has been changed"):
        restore_sources(tmp_path / "bots")
