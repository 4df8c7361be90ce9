"""The cache of compiled code on disk.

Each function is one file with a checksum. Its path is a hash of everything that affects its code.

Numba's own cache is not used, for three reasons. It sits beside the source, which may be read-only.
It misses an edit to a function that is called from another file. And its index can be left pointing
at code for another CPU.
"""

import hashlib
import os
import pickle
import shutil
import sys
import time
import warnings
from contextlib import suppress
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
from simulator.scratch import cache_folder

_PACKAGE = Path(__file__).resolve().parents[2]
_KEEP_SECONDS = 30 * 24 * 3600
_CHECKSUM_BYTES = 32
#: The settings of Numba that affect the code, other than those for the CPU.
_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")


def _sources() -> bytes:
    """Hash the engine's sources, and those from which a bot's code takes constants."""
    files = [*_PACKAGE.glob("engine/**/*.py"), *_PACKAGE.glob("game/*.py"), _PACKAGE / "api.py"]
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in sorted(files))).digest()


#: Hashed at import, so that a process that outlives an upgrade does not save old code as new.
_SOURCES = _sources()


def file_for(key: str, function: str) -> Path | None:
    """Return the path at which to cache a function, or None if no folder can be written.

    `function` identifies the function, and `key` its sources outside the engine, such as a bot's
    files. Functions with the same key and engine share a folder, which this marks as recently used.
    """
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    cpu = cpu_target.target_context.codegen().magic_tuple()  # its system, name and features
    settings = [getattr(numba.config, name) for name in _SETTINGS]
    if (home := cache_folder()) is None:
        return None
    folder = home / _short_hash(f"{_SOURCES!r} {versions} {cpu} {settings} {key}")
    with suppress(OSError):
        os.utime(folder)
    return folder / f"{_short_hash(function)}.code"


def load(file: Path) -> Any:
    """Return the `CompileResult` saved in a file, or None if the file is missing or damaged."""
    try:
        content = file.read_bytes()
    except OSError:
        return None
    if content[:_CHECKSUM_BYTES] != _checksum(file, content[_CHECKSUM_BYTES:]):
        return None
    # Numba's own loader would first import all its implementations, which takes half a second.
    rtsys.initialize(cpu_target.target_context)
    try:
        return CompileResult._rebuild(
            cpu_target.target_context, *pickle.loads(content[_CHECKSUM_BYTES:])
        )
    except Exception:  # it may refer to a bot's module that this process lacks
        return None


def save(file: Path, result: Any) -> None:
    """Save a `CompileResult` if there is room, and delete the folders unused for a month."""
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
        write_file(file, _checksum(file, code) + code)


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


def _checksum(file: Path, code: bytes) -> bytes:
    """Hash the code with its file's name, so that a file in the wrong place fails too."""
    return hashlib.sha256(f"{file.parent.name} {file.name}".encode() + code).digest()
