"""A config once it is read: one spelling for everything, and every value in range."""

import json
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, StrictBool, ValidationError

from simulator.errors import BadInputError, unknown
from simulator.files import check_utf_8
from simulator.typed_values import as_toml

Schedule = Literal["round-robin", "self-play", "gauntlet", "all"]
Record = Literal["all", "scores"]
#: A target: a value to approach, a range to stay within, or a direction.
Wanted = float | tuple[float, float] | Literal["max", "min"]

MAX_GAMES = 10**10
MAX_BOTS = 100
MAX_REPEATS = 10_000
MAX_VARIANTS = 10_000

_BOUNDS = {
    "games": f"from 1 to {MAX_GAMES:,}",
    "seed": f"from 0 to {2**63 - 1}",
    "repeats": f"from 1 to {MAX_REPEATS:,}",
    "learn": 'true, false or "auto"',
    "move_seconds": "a number of seconds above 0 and up to 1,000,000",
}


class Config(BaseModel):
    """A *change* is keyed `rules.RULE`, `rules.deck.FACE`, or as a parameter is.

    That is `bots.NAME.PARAMETER` or `house_rules.NAME.PARAMETER`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    games: int = Field(1000, ge=1, le=MAX_GAMES)
    seed: int | None = Field(None, ge=0, lt=2**63)
    bots: list[str] = Field(min_length=1, max_length=MAX_BOTS)  # as --bot takes them
    schedule: Schedule
    repeats: int = Field(1, ge=1, le=MAX_REPEATS)
    record: Record = "all"
    move_seconds: float | None = Field(None, gt=0, le=10**6, strict=True)
    learn: StrictBool | Literal["auto"] = "auto"
    #: Only what was given, unresolved: a total of smarties is shared out anew in each variant.
    rules: dict[str, Any] = {}
    #: Changes to parameters, in every variant. The bots keep their names.
    parameters: dict[str, Any] = {}
    #: By axis. Keys that move together are joined by ", ", and each of their steps is a list.
    sweep: dict[str, list[Any]] = {}
    variants: dict[str, dict[str, Any]] = {}
    #: By name: an expression over `games`, or a table of one, keyed by what it is over.
    metrics: dict[str, Any] = {}
    #: By `METRIC` or `METRIC.KEY`.
    target: dict[str, Wanted] = {"seat_gap": 0.0}
    #: The bots that were given as functions or classes, by their positions in `bots`.
    objects: dict[int, Any] = Field({}, exclude=True)
    #: The same once they are packed into files, by the names that `bots` then has for them.
    sources: dict[str, Any] = Field({}, exclude=True)
    #: Where the config's file lies, and so the files that its bots' parameters name.
    folder: Path | None = Field(None, exclude=True)
    #: By deck: what was odd in how it was written.
    deck_remarks: dict[str, list[str]] = Field({}, exclude=True)

    def stored(self) -> dict[str, Any]:
        """As `run.json` holds it. A polars expression could carry code, so it is left out."""
        in_sql = {name: own for name, own in self.metrics.items() if _is_text(own)}
        return self.model_copy(update={"metrics": in_sql}).model_dump(mode="json")

    @classmethod
    def checked(cls, settings: dict[str, Any]) -> Self:
        """The config, or BadInputError for the first setting that is wrong."""
        if not settings.get("bots"):
            raise BadInputError('no bots: give --bot greedy, or bots = ["greedy"] in a config')
        check_utf_8(json.dumps(settings, ensure_ascii=False, default=lambda _: None))
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            key = str(error.errors()[0]["loc"][0])
        value = settings[key]
        if key == "bots":
            raise BadInputError(f"{len(value)} bots are too many; the most is {MAX_BOTS}")
        if key in _BOUNDS:
            raise BadInputError(f"{key} must be {_BOUNDS[key]}, not {as_toml(value)}")
        raise unknown(key, value, get_args(cls.model_fields[key].annotation))


def _is_text(metric: object) -> bool:
    return all(map(_is_text, metric.values())) if isinstance(metric, dict) else type(metric) is str
