"""Figures and variants as the terminal's tables spell them."""

import re
from typing import Any

import polars as pl

from simulator.report.tables import MISSING, cell

#: With more swept keys than this, a variant shows only those in which it differs.
_MAX_COLUMNS = 3


def number(value: float | None, places: int, sign: str = "") -> str:
    """`sign="+"` shows the sign of a positive number too."""
    return MISSING if value is None else f"{value:{sign}z,.{places}f}"


def plus_minus(
    value: float | None, low: float | None, high: float | None, places: int, sign: str = ""
) -> str:
    """`0.383 ±0.003`. An uneven interval is given by its longer arm."""
    if value is None or low is None or high is None:
        return number(value, places, sign)
    return f"{number(value, places, sign)} ±{number(max(value - low, high - value), places)}"


def from_to(low: float | None, high: float | None, places: int, sign: str = "") -> str:
    return (
        MISSING if low is None else f"{number(low, places, sign)} to {number(high, places, sign)}"
    )


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    unit, size = ("s", 1.0) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{number(seconds / size, 1 if seconds / size < 10 else 0)} {unit}"


def variant_labels(variants: pl.DataFrame) -> dict[int, dict[str, str]]:
    """For each row of `analysis.variants.swept_values`, the cells that tell it from the others."""
    rows = {row.pop("variant"): row for row in variants.to_dicts()}
    if len(rows) == 1:
        return {variant: {} for variant in rows}
    names = {variant: row.pop("variant_name") for variant, row in rows.items()}
    learnt = {v: {"learnt": row.pop("learnt")} for v, row in rows.items() if "learnt" in row}
    first = next(iter(rows.values()))
    # The grid's own names only repeat the swept values.
    automatic = ("base", *(re.sub(r"^(bots|house_rules)\.", "", key) + "=" for key in first))
    named = any(not name.startswith(automatic) for name in names.values())

    def changes(row: dict[str, Any]) -> dict[str, str]:
        if len(row) <= _MAX_COLUMNS:
            return {key: _setting(key, value) for key, value in row.items()}
        changed = (f"{key}={_setting(key, row[key])}" for key in row if row[key] != first[key])
        return {"changes": " ".join(changed)}

    return {
        variant: {"variant": str(variant)}
        | ({"name": names[variant]} if named else {})
        | changes(row)
        | learnt.get(variant, {})
        for variant, row in rows.items()
    }


def _setting(key: str, value: Any) -> str:
    """An order that is clockwise for most of the game is `[0, 1]×23 + [1, 0]`."""
    if key == "turn_order":
        seats, rounds = sorted(set(value)), 0
        while value[rounds * len(seats) :][: len(seats)] == seats:
            rounds += 1
        if rounds > 2:
            return f"{seats}×{rounds} + {value[rounds * len(seats) :]}"
    return cell(value)


def variant_title(label: dict[str, str]) -> str:
    """One of `variant_labels` as a heading; empty for a run's only variant."""
    words = [
        text if key in ("name", "changes") else f"{key}={text}"
        for key, text in label.items()
        if key != "variant" and text
    ]
    return f"Variant {label['variant']}: {', '.join(words)}".rstrip(": ") if label else ""
