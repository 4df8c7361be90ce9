"""A bot's *outside files*: those that it depends on, and of which a run keeps no copy.

Their contents are part of its identity. A bot that reads or starts any other file is refused.
"""

import hashlib
import os
import re
import site
import sysconfig
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

from simulator.bots.source import files_under
from simulator.errors import BadInputError

_SYSTEM_FOLDERS = (
    *("/dev/fd/", "/dev/std", "/etc/", "/proc/", "/sys/", "/bin/", "/sbin/", "/lib/", "/lib64/"),
    *("/usr/bin/", "/usr/sbin/", "/usr/lib/", "/usr/lib64/", "/usr/libexec/", "/usr/share/"),
    *("/usr/local/lib/", "/usr/local/cuda", "/snap/", "/nix/store/"),
    # macOS and Homebrew
    *("/System/Library/", "/Library/", "/private/etc/", "/private/var/db/", "/opt/homebrew/"),
)
_INTERPRETER = re.compile(
    r"(env|(ba|da|k|z)?sh|python|pypy|uv|node(js)?|deno|bun|ruby|perl|php|lua(jit)?|java|julia"
    r"|R(script)?|dotnet|mono)[\d.]*t?",
    re.IGNORECASE,
)


class OutsideFileError(BadInputError):
    """A bot's play depends on something that its identity does not cover."""

    def __init__(self, bot: str, cause: str, advice: str) -> None:
        super().__init__(bot, cause, advice)
        self.bot, self.cause, self.advice = bot, cause, advice

    def __str__(self) -> str:
        return f"{self.bot} {self.cause}; {self.advice}"


@cache
def installed_folders() -> tuple[str, ...]:
    """Return the folders of the standard library and of installed packages, each with a slash."""
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return tuple(f"{folder}/" for folder in folders)


def is_installed(path: str) -> bool:
    """Tell whether a file belongs to the system or to an installed package, and so to no bot."""
    is_metadata = ".egg-info/" in path or ".dist-info/" in path
    return is_metadata or path.startswith(_SYSTEM_FOLDERS) or path.startswith(installed_folders())


def is_interpreter(path: str) -> bool:
    return bool(_INTERPRETER.fullmatch(Path(path).name))


def content_digest(path: str) -> str:
    """Hash a file or a folder as it is now. One that cannot be read gives an empty text."""
    try:
        files = sorted(files_under(Path(path))) if Path(path).is_dir() else [Path(path)]
        stats = ((file, file.stat()) for file in files if file.is_file())
        return _digest(path, tuple((file, s.st_size, s.st_ctime_ns, s.st_ino) for file, s in stats))
    except OSError:
        return ""


@lru_cache(maxsize=256)
def _digest(path: str, stamps: tuple[tuple[Path, int, int, int], ...]) -> str:
    total = hashlib.sha256()
    for file, *_ in stamps:
        with file.open("rb") as content:
            total.update(os.fsencode(file.relative_to(path)) + b"\0")
            total.update(hashlib.file_digest(content, "sha256").digest())
    return total.hexdigest() if stamps else ""


def check_unchanged(bot: str, digests: Mapping[str, str]) -> None:
    """Raise OutsideFileError unless the bot's outside files still have these digests."""
    for path, digest in digests.items():
        if (now := content_digest(path)) != digest:
            how = "has changed since the run began" if now else "a worker cannot read"
            raise OutsideFileError(
                bot,
                f"depends on {path}, which {how}",
                "put it back and resume, or, if the bot writes it, end its name in .log",
            )
