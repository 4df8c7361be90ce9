"""Where compiled code is kept between runs.

Numba's own cache sits beside the source, which may be read-only, misses an edit to a function
called from another file, and can be left with an index that points at another CPU's code. Here a
function is one sealed file, whose path is a hash of all that decides its code.
"""

import hashlib
import os
import pickle
import shutil
import stat
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from simulator.errors import SchokolyError
from simulator.files import write_file

_PACKAGE = Path(__file__).resolve().parents[2]
_KEEP_SECONDS = 30 * 24 * 3600
_SEAL_BYTES = 32
#: Those of Numba's settings that change the code, other than the CPU's.
_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")


def _sources() -> bytes:
    """A bot's code takes constants from `game/` too."""
    files = [*_PACKAGE.glob("engine/**/*.py"), *_PACKAGE.glob("game/*.py"), _PACKAGE / "api.py"]
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in sorted(files))).digest()


#: Read as they are imported: an upgrade under a long process must not file old code as new.
_SOURCES = _sources()


def file_for(key: str, function: str) -> Path | None:
    """The place of a function's code, or None if no folder can be written.

    Code from the same engine and, for a bot, the same files behind `key`, shares a folder.
    """
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    cpu = cpu_target.target_context.codegen().magic_tuple()  # its system, name and features
    settings = [getattr(numba.config, name) for name in _SETTINGS]
    if (home := root()) is None:
        return None
    folder = home / _name_for(f"{_SOURCES!r} {versions} {cpu} {settings} {key}")
    with suppress(OSError):
        os.utime(folder)
    return folder / f"{_name_for(function)}.code"


def load(file: Path) -> Any:
    """Numba's `CompileResult`, or None unless the file is just as it was saved."""
    try:
        content = file.read_bytes()
    except OSError:
        return None
    if content[:_SEAL_BYTES] != _seal(file, content[_SEAL_BYTES:]):
        return None
    # Numba's own way first imports all that it can compile: half a second.
    rtsys.initialize(cpu_target.target_context)
    try:
        return CompileResult._rebuild(
            cpu_target.target_context, *pickle.loads(content[_SEAL_BYTES:])
        )
    except Exception:  # it may name a module of a bot's that this process lacks
        return None


def save(file: Path, result: Any) -> None:
    """Keep a `CompileResult` if there is room, and delete what no run has loaded for a month."""
    for folder in file.parents[1].glob("[0-9a-f]" * 24):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _KEEP_SECONDS:
                shutil.rmtree(folder)
    if result.library.has_dynamic_globals:
        why = "it uses a large global array or a ctypes pointer"
        warnings.warn(f"{result.fndesc.qualname} is compiled on every run: {why}", stacklevel=1)
        return
    code = dumps(result._reduce())
    with suppress(SchokolyError):
        write_file(file, _seal(file, code) + code)


@cache
def root() -> Path | None:
    for folder in _candidates():
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            if _is_private(folder):
                return folder
    return None


def _name_for(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


def _seal(file: Path, code: bytes) -> bytes:
    return hashlib.sha256(f"{file.parent.name} {file.name}".encode() + code).digest()


def _candidates() -> Iterator[Path]:
    for variable in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        if os.environ.get(variable):
            yield Path(os.environ[variable]) / "schokoly"
    with suppress(RuntimeError):  # no home at all
        yield Path.home() / ".cache" / "schokoly"
    user = os.getuid() if hasattr(os, "getuid") else ""
    with suppress(OSError):  # no room in any temporary folder
        yield Path(tempfile.gettempdir()) / f"schokoly-cache-{user}"


def _is_private(folder: Path) -> bool:
    """Loading code runs it, so nobody else may be able to put any here."""
    if not hasattr(os, "getuid"):
        return True
    status = folder.stat()
    return status.st_uid == os.getuid() and not status.st_mode & stat.S_IWOTH
