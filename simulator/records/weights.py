"""Saves and loads the weights that a run's bots have learnt."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from simulator.errors import BadInputError
from simulator.files import flush, write_file
from simulator.records.manifest import FitEntry
from simulator.records.parts import WEIGHTS


class LearntWeights(FitEntry):
    """The result of a fit: the weights, with the summary that goes into the manifest."""

    weights: dict[str, Any]


def save_weights(learnt: LearntWeights, run: Path) -> str:
    """Write the weights into a run, and return their name there, which is their checksum."""
    content = learnt.model_dump_json().encode()
    write_file(path := run / WEIGHTS / f"{digest_of(content)}.json", content)
    for each in (path, path.parent, run):
        flush(each)
    return path.stem


def load_weights(run: Path, name: str) -> LearntWeights:
    """Read a run's weights. Raises BadInputError if they are missing or have been changed."""
    path = run / WEIGHTS / f"{name}.json"
    with suppress(OSError, ValidationError):
        if digest_of(content := path.read_bytes()) == name:
            return LearntWeights.model_validate_json(content)
    raise BadInputError(f"the run's learnt weights, {path}, are missing or have been changed")


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
