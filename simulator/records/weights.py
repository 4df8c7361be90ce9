"""The weights that a run's bots have learnt, in its folder."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from simulator.errors import BadInputError
from simulator.files import flush, write_file
from simulator.records.manifest import FitEntry
from simulator.records.parts import WEIGHTS


class Learnt(FitEntry):
    weights: dict[str, Any]


def save_in_run(learnt: Learnt, run: Path) -> str:
    """Returns the name by which the run knows them, which is also their checksum."""
    content = learnt.model_dump_json().encode()
    write_file(path := run / WEIGHTS / f"{digest_of(content)}.json", content)
    for each in (path, path.parent, run):
        flush(each)
    return path.stem


def from_run(run: Path, name: str) -> Learnt:
    path = run / WEIGHTS / f"{name}.json"
    with suppress(OSError, ValidationError):
        if digest_of(content := path.read_bytes()) == name:
            return Learnt.model_validate_json(content)
    raise BadInputError(f"the run's learnt weights, {path}, are missing or have been changed")


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
