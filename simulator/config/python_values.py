"""From the values of a script to those that a config's TOML gives."""

import os
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from simulator.config.reading import MAX_DEPTH
from simulator.errors import BadInputError
from simulator.game.house_rules import HouseRule
from simulator.game.rules import Rules

#: No longer list can be part of a config, and a range of billions must not be spelt out.
_MAX_ITEMS = 10**6


def as_written(key: str, value: Any, depth: int = 0) -> Any:
    """Tuples, ranges and arrays become lists, paths text, and NumPy's numbers Python's."""
    if depth > MAX_DEPTH:
        raise BadInputError(f"{key}: values are nested more than {MAX_DEPTH} deep")
    if isinstance(value, Rules):
        value = value.settings() | {"house_rules": value.house_rules}
    elif isinstance(value, HouseRule):
        if value.file and HouseRule.find(value.written) != value:
            raise BadInputError(f"{value.file.path} has been edited since these rules were made")
        value = value.written
    elif isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {_key(name): as_written(key, item, depth + 1) for name, item in value.items()}
    if isinstance(value, list | tuple | range):
        if value[_MAX_ITEMS:]:
            raise BadInputError(f"{key}: a list has more than {_MAX_ITEMS:,} values")
        return [as_written(key, item, depth + 1) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return Decimal(repr(value)) if isinstance(value, float) else value


def _key(name: object) -> str:
    """A tuple of keys is an axis whose keys move together."""
    return ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)
