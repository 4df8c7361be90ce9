"""Finds the files that a bot's code names by an absolute path, or hands to a reader.

Nothing shows what a program or a native library reads, so each of these counts as an outside file.
"""

import ast
import os
import pickletools
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from simulator.bots.outside import is_installed, is_interpreter
from simulator.bots.parameters import is_log
from simulator.bots.program_files import SOURCE_SUFFIXES

_ROOT = r"(?:~|\$HOME|\$\{HOME\})?/"
#: A path in quotes may hold spaces. In a binary, a zero byte takes the place of a quote.
_QUOTED = re.compile(rf"""(?<=["'`\0])({_ROOT}[\w.][^"'`\0\n]{{0,1000}})(?=["'`\0])""")
_BARE = re.compile(rf"(?<![\w./:~$}}-])({_ROOT}[\w.][\w./+@-]{{0,1000}})")
_COMMENT = re.compile(r"\s*(#|//|--\s|/?\*|;|%)")
#: What a line that writes a file tends to hold. NUL stands for the path.
_WRITES = re.compile(
    r""">\s*["']?\0|\btee\b|["'][wa][bt+]*["']|(?i:(write|append)_?(file|stream|text|bytes))"""
    r"|(?i:(?<![a-z])log_?(file|path|name)?\s*=)"
)
#: The functions that are given a file to read, such as `read_parquet` and `InferenceSession`.
_READER = re.compile(r"(read|scan)_\w+|load(?!_bot)\w*|\w*Session")
_MAX_TEXT_BYTES = 2**20


def in_python(files: Mapping[str, bytes]) -> set[str]:
    """Search a Python bot's files, which must be free of syntax errors."""
    found: set[str] = set()
    for name, data in files.items():
        if name.lower().endswith(".py"):
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(data)
            lines = [line.decode(errors="replace") for line in data.splitlines()]
            for node in _nodes_in(tree):
                match node:
                    case ast.Constant(str(text), lineno=line):
                        found |= _inputs([(text, lines[line - 1])])
                    case ast.Call(
                        ast.Name(call) | ast.Attribute(_, call), [ast.Constant(str(text)), *_]
                    ):
                        own = os.path.normpath(Path(name).parent / text)
                        if _READER.fullmatch(call) and own not in files:
                            found |= _inputs([(str(Path(text).absolute()), "")])
    return found


def in_pickle(data: bytes, listing: bytes) -> set[str]:
    """Search a bot that was given as an object. `listing` is the source of its functions."""
    texts = (value for _, value, _ in pickletools.genops(data) if isinstance(value, str))
    lines = listing.decode(errors="replace").splitlines()
    paths = (text for text in texts if re.match(_ROOT, text))
    return _inputs((path, "\n".join(line for line in lines if path in line)) for path in paths)


def in_program(main: str, files: Mapping[str, bytes]) -> set[str]:
    found: set[str] = set()
    for name, data in files.items():
        if b"\0" in data and name == main:  # a compiler leaves the paths of its sources in a binary
            paths = {path for path in _QUOTED.findall(os.fsdecode(data)) if "/" in path[1:]}
            found |= _inputs((path, "") for path in paths if not path.endswith(SOURCE_SUFFIXES))
        elif b"\0" not in data and (name == main or len(data) <= _MAX_TEXT_BYTES):
            lines = os.fsdecode(data).splitlines()
            found |= in_texts(line for line in lines if not _COMMENT.match(line))
    return found


def in_texts(texts: Iterable[str]) -> set[str]:
    """Search lines of code, or the values of parameters."""
    return _inputs(
        (path, text) for text in texts for path in (*_QUOTED.findall(text), *_BARE.findall(text))
    )


def _inputs(mentions: Iterable[tuple[str, str]]) -> set[str]:
    """Of texts, each with the line that holds it, return those that name a file to be read."""
    found = set()
    for text, line in mentions:
        if not re.match(_ROOT, text) or "\0" in text:
            continue
        path = os.path.normpath(os.path.expanduser(re.sub(r"^\$\{?HOME\}?", "~", text)))  # noqa: PTH111
        if not os.path.isfile(path) or is_installed(path) or is_interpreter(path):  # noqa: PTH113
            continue
        if not is_log(path) and not _WRITES.search(line.replace(text, "\0")):
            found.add(path)
    return found


def _nodes_in(tree: ast.Module) -> Iterator[ast.AST]:
    """Yield every node, except those that run only when the file is a script."""
    for statement in tree.body:
        match statement:
            case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()]), _, []):
                continue
        yield from ast.walk(statement)
