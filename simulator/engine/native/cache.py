"""Where compiled code is kept between runs.

Numba's own cache sits beside the source, which may be read-only, and misses an edit to a function
called from another file. This one is keyed on a hash of every source that goes into the code.
"""

import hashlib
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

_PACKAGE = Path(__file__).resolve().parents[2]
_KEEP_SECONDS = 30 * 24 * 3600


def folder_for(key: str) -> Path:
    """The folder for code compiled from the engine and, for a bot, from the files behind `key`."""
    digest = hashlib.sha256(f"{_engine_digest()} {key}".encode()).hexdigest()
    folder = _root() / digest[:24]
    with suppress(OSError):  # on a full disk, compile afresh each time
        folder.mkdir(exist_ok=True)
        folder.touch()
    return folder


def forget_unused() -> None:
    """Delete the code that no run has loaded for a month."""
    for folder in _root().glob("[0-9a-f]" * 24):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _KEEP_SECONDS:
                shutil.rmtree(folder)


def function_cache(function: Callable[..., Any], folder: Path) -> Any:
    class Locator(caching._CacheLocator):  # type: ignore[misc]
        _py_file = function.__code__.co_filename

        def get_cache_path(self) -> str:
            return str(folder)

        def get_source_stamp(self) -> str:
            return folder.name

        def get_disambiguator(self) -> str:
            return str(function.__code__.co_firstlineno)

        @classmethod
        def from_function(cls, function: object, path: str) -> Any:
            return cls()

    results = type("Results", (caching.CompileResultCacheImpl,), {"_locator_classes": [Locator]})
    return type("Cache", (caching.FunctionCache,), {"_impl_class": results})(function)


@cache
def _engine_digest() -> str:
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in [*sorted((_PACKAGE / "engine").rglob("*.py")), _PACKAGE / "api.py"]:
        digest.update(source.read_bytes())
    return digest.hexdigest()


@cache
def _root() -> Path:
    for folder in _candidates():
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            if _is_private(folder):
                return folder
    return Path(tempfile.mkdtemp(prefix="schokoly-cache-"))


def _candidates() -> Iterator[Path]:
    for variable in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        if os.environ.get(variable):
            yield Path(os.environ[variable]) / "schokoly"
    with suppress(RuntimeError):  # no home at all
        yield Path.home() / ".cache" / "schokoly"
    user = os.getuid() if hasattr(os, "getuid") else ""
    yield Path(tempfile.gettempdir()) / f"schokoly-cache-{user}"


def _is_private(folder: Path) -> bool:
    """Loading code runs it, so nobody else may be able to put any here."""
    if not hasattr(os, "getuid"):
        return True
    status = folder.stat()
    return status.st_uid == os.getuid() and not status.st_mode & stat.S_IWOTH
