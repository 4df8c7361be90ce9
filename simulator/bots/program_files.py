"""What a program's file says about it: its declarations, and how it is started."""

import errno
import json
import os
import re
from codecs import BOM_UTF8
from pathlib import Path
from typing import Any

from simulator.bots.source import is_executable
from simulator.errors import BadInputError

FLUSH_HINT = "Does it end each reply with a newline, and flush its output?"

_SCRIPT_STARTS = (b"#!", BOM_UTF8 + b"#!")
#: How a script begins, and a binary for Linux or for macOS.
PROGRAM_STARTS = (*_SCRIPT_STARTS, b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".rs", ".go", ".zig", ".java", ".cs")

_NEEDS_INTERPRETER = "a script needs a first line such as #!/usr/bin/env node"
_MAX_LINE = 4096


def declared(name: str, bracket: str, program: bytes) -> Any:
    """Return the value in a comment such as `// NAME = [1]`, or None if there is no such comment.

    The value begins with `bracket`. In a binary the comment is a text. Raises ValueError unless
    the value is JSON.
    """
    comment = rf"(?:#|//|--|/\*|;|%)[ \t]*{name}[ \t]*=[ \t]*(\{bracket}[^\n\0]*)"
    if not (found := re.search(comment.encode(), program)):
        return None
    text = found[1].decode(errors="replace")
    try:
        return json.JSONDecoder().raw_decode(text)[0]
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def declared_parameters(path: Path) -> dict[str, Any] | None:
    """Return the program's parameters with their defaults, or None if it does not declare them."""
    try:
        defaults: dict[str, Any] | None = declared("PARAMETERS", "{", path.read_bytes())
    except ValueError:
        raise BadInputError('PARAMETERS must be one line of JSON, such as {"price": 6}') from None
    return defaults


def check_startable(path: Path) -> None:
    """Raise BadInputError for a file that is plainly no program."""
    try:
        is_program = _first_line(path).startswith(PROGRAM_STARTS)
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from None
    if not is_program and path.suffix.lower() in SOURCE_SUFFIXES:
        raise BadInputError(f"{path} is source code; compile it, and name the program that results")
    if not is_executable(path):
        advice = "chmod +x it" if is_program else f"{_NEEDS_INTERPRETER}, and chmod +x"
        raise BadInputError(f"{path} is not Python, so it must be an executable program: {advice}")


def command_for(path: Path) -> list[str]:
    """Return the command that starts a program.

    A script's `#!` line is read here, because the kernel refuses one that was saved on Windows, or
    that lies in a folder mounted `noexec`.
    """
    line = _first_line(path)
    words = line.partition(b"#!")[2].strip().split(None, 1)
    interpreter = words if line.startswith(_SCRIPT_STARTS) else []
    return [*map(os.fsdecode, interpreter), str(path)]


def why_it_cannot_start(path: Path, error: OSError) -> str:
    """Explain the error that starting `command_for(path)` gave."""
    if interpreter := command_for(path)[:-1]:
        return f"its first line names {interpreter[0]}: {error.strerror}"
    if error.errno == errno.EACCES:
        return (
            "its copy lies in a folder where nothing may be executed (noexec); "
            "set TMPDIR to another folder"
        )
    if _first_line(path).startswith((*PROGRAM_STARTS, b"MZ")):  # the last is for Windows
        return f"{error.strerror}; was it built for another kind of machine?"
    return f"{error.strerror}; {_NEEDS_INTERPRETER}"


def windows_hint(path: Path) -> str:
    """Return advice for a script whose interpreter may have stumbled over how Windows saved it."""
    line = _first_line(path)
    if line.startswith(BOM_UTF8):
        return "; it begins with a byte order mark, so save it as UTF-8 without BOM"
    has_crlf = line.startswith(b"#!") and line.endswith(b"\r\n")
    return "; if its Windows line endings are the cause, save it with LF" if has_crlf else ""


def _first_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(_MAX_LINE)
