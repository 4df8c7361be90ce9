import shlex
import shutil
import subprocess
import sys

import click
import pytest

from simulator.cli import schokoly as root
from tests.bots.helpers import FIRST, schokoly


def commands(group=root, path=()):
    yield path, group
    if isinstance(group, click.Group):
        context = click.Context(group)
        for name in group.list_commands(context):
            yield from commands(group.get_command(context, name), (*path, name))


COMMANDS = dict(commands())


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_help_has_an_example_that_the_command_accepts(path):
    text = COMMANDS[path].get_help(click.Context(COMMANDS[path])).replace("\\\n", "")
    lines = [line.strip() for line in text.partition("Example")[2].splitlines()]
    examples = [shlex.split(line, comments=True) for line in lines if line.startswith("schokoly ")]
    own = [words[1 + len(path) :] for words in examples if words[1 : 1 + len(path)] == list(path)]
    assert own
    for words in own:
        COMMANDS[path].make_parser(click.Context(COMMANDS[path])).parse_args(words)


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_the_manual_names_every_command_and_option(path, request):
    manual = (request.config.rootpath / "docs" / "commands.md").read_text(encoding="utf-8")
    options = [name for option in COMMANDS[path].params for name in option.opts if name[:2] == "--"]
    assert [name for name in (" ".join(path), *options) if f"`{name}" not in manual] == []


def test_help_loads_no_heavy_library():
    script = (
        "import sys; from simulator.cli import schokoly; "
        "schokoly.main(['--help'], standalone_mode=False); print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    heavy = {"numba", "numpy", "polars", "pyarrow", "pydantic", "ray", "scipy", "vl_convert"}
    assert "bots" in done.stdout and not heavy & set(done.stderr.split())


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("sw", "sweep"),
        ("run --ga", "--games"),
        ("bots check thr", "thrifty"),
        ("run --bot ./m", "./mine.py"),
    ],
)
@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_completes(tmp_path, typed, offered):
    (tmp_path / "mine.py").touch()
    program = tmp_path / "schokoly"
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m simulator "$@"\n')
    program.chmod(0o755)
    source = schokoly(cwd=tmp_path, env={"_SCHOKOLY_COMPLETE": "bash_source"}).stdout
    press_tab = (
        f"COMP_WORDS=(schokoly {typed}); COMP_CWORD={len(typed.split())}; "
        '_schokoly_completion ./schokoly; echo "${COMPREPLY[@]}"'
    )
    done = subprocess.run(["bash", "-c", source + press_tab], cwd=tmp_path, capture_output=True)
    assert done.stdout.decode().split() == [offered]


def test_an_ascii_terminal_gets_its_table(tmp_path):
    (tmp_path / "bot.py").write_text('"""Crème ± sucre."""\n' + FIRST, encoding="utf-8")
    done = schokoly("bots", "--bot=bot.py", cwd=tmp_path, env={"PYTHONIOENCODING": "ascii"})
    assert r"Cr\xe8me \xb1 sucre." in done.stdout


def test_a_refusal_spells_out_control_characters(tmp_path):
    done = schokoly("run", "--bot=greedy", "--set=bots.a\x1b[2J\a=1", cwd=tmp_path, status=2)
    assert done.stderr.startswith(r"Error: bots.a\x1b[2J\x07 needs a parameter")
