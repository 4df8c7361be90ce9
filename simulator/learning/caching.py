"""Learnt weights in the cache, for later runs with the same rules and seed."""

import json
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from simulator.errors import SchokolyError
from simulator.files import write_file
from simulator.game.rules import Rules
from simulator.records.weights import Learnt, digest_of
from simulator.shipped_files import STRATEGIES

_SOURCES = (Path(__file__).parent, STRATEGIES)


def from_cache(lesson: Rules, seed: int) -> Learnt | None:
    with suppress(OSError, ValidationError):
        if path := _cached_at(lesson, seed):
            digest, _, content = path.read_bytes().partition(b"\n")
            if digest == digest_of(content).encode():
                return Learnt.model_validate_json(content)
    return None


def save_in_cache(learnt: Learnt, lesson: Rules, seed: int) -> None:
    content = learnt.model_dump_json()
    with suppress(SchokolyError):
        if path := _cached_at(lesson, seed):
            write_file(path, f"{digest_of(content.encode())}\n{content}")


def _cached_at(lesson: Rules, seed: int) -> Path | None:
    """Beside the compiled code, whose place already follows the engine's sources."""
    from simulator.engine.native import cache

    files = sorted(file for folder in _SOURCES for file in folder.glob("[!.]*.*"))
    sources = digest_of(b"\0".join(file.read_bytes() for file in files))
    path = cache.file_for(f"weights {sources}", json.dumps([lesson.settings(), seed]))
    return path and path.with_suffix(".weights")
