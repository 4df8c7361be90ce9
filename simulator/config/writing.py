"""Writes a config's settings as TOML, which `loading` reads back."""

import re
from collections.abc import Mapping
from typing import Any

from simulator.typed_values import as_toml


def config_as_toml(config: Mapping[str, Any]) -> str:
    """Write settings that are laid out as in `Config`. Those that are None are left out."""
    tables = {name: table for name, table in config.items() if isinstance(table, dict)}
    top = {name: value for name, value in config.items() if name not in tables}
    # A config file has no table for the base's parameters: they are dotted keys at the top.
    blocks = [_lines(top | tables.pop("parameters", {}))]
    blocks += [f"[{name}]\n{_lines(table)}" for name, table in tables.items() if table]
    return "\n\n".join(filter(None, blocks))


def _lines(table: Mapping[str, Any]) -> str:
    return "\n".join(f"{_key(k)} = {as_toml(v)}" for k, v in table.items() if v is not None)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else as_toml(name)
