"""What `verify` finds."""

from typing import Literal, NamedTuple

Kind = Literal["missing", "doubled", "damaged", "illegal", "wrong", "stray"]


class Problem(NamedTuple):
    kind: Kind
    file: str | None  # relative to the run's folder
    game_id: int | None  # the first game concerned
    detail: str
