"""A config after loading: every key in its standard form, and every value checked."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, StrictBool, ValidationError

from simulator.errors import BadInputError, unknown
from simulator.files import check_utf_8
from simulator.game.fitting import MAX_FITS
from simulator.typed_values import as_toml

Schedule = Literal["round-robin", "self-play", "gauntlet", "all"]
Record = Literal["all", "scores"]
#: A value to approach, a range to stay within, or a direction.
TargetValue = float | tuple[float, float] | Literal["max", "min"]

MAX_GAMES = 10**10
MAX_BOTS = 100
MAX_REPEATS = 10_000
MAX_SEED = 2**63 - 1
MAX_VARIANTS = 10_000


@dataclass(frozen=True)
class Origin:
    """What is known of a config only in the process that loaded it. A run stores none of this."""

    #: The folder of the config's file, where files that bots' parameters name are also looked for.
    folder: Path | None = None
    #: By deck, remarks on how it was written, such as on a tile that was entered twice.
    deck_remarks: Mapping[str, list[str]] = field(default_factory=dict)
    #: The bots that were given as functions or classes, by their positions in `Config.bots`.
    bot_objects: Mapping[int, object] = field(default_factory=dict)
    #: Their files, by target, once `tournament.variants.pack_objects` has replaced them.
    bot_sources: Mapping[str, Any] = field(default_factory=dict)


class Config(BaseModel):
    """The settings of a run. The fields are exactly what `run.json` stores under `config`.

    A *change* is a key with a value. The key is `rules.RULE`, `rules.deck.FACE`,
    `rules.house_rules.NAME`, `bots.NAME.PARAMETER` or `house_rules.NAME.PARAMETER`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    # A description completes the error "KEY must be ...".
    title: str = Field("", max_length=200, description="at most 200 characters")
    note: str = Field("", max_length=5000, description="at most 5,000 characters")
    games: int = Field(1000, ge=1, le=MAX_GAMES, description=f"from 1 to {MAX_GAMES:,}")
    seed: int | None = Field(None, ge=0, le=MAX_SEED, description=f"from 0 to {MAX_SEED}")
    bots: list[str] = Field(min_length=1, max_length=MAX_BOTS)  # as --bot takes them
    schedule: Schedule
    repeats: int = Field(1, ge=1, le=MAX_REPEATS, description=f"from 1 to {MAX_REPEATS:,}")
    record: Record = "all"
    move_seconds: float | None = Field(
        None, gt=0, le=10**6, strict=True, description="a number above 0 and up to 1,000,000"
    )
    learn: StrictBool | Literal["auto"] = Field("auto", description='true, false or "auto"')
    #: How many fits play each variant. By default that grows with the deals.
    fits: int | None = Field(None, ge=1, le=MAX_FITS, description=f"from 1 to {MAX_FITS}")
    first_fit: int = Field(0, ge=0, le=MAX_FITS, description=f"from 0 to {MAX_FITS}")
    #: Only the rules that were given, and as given: each variant shares out a total of smarties.
    rules: dict[str, Any] = {}
    #: Changes to bots' and house rules' parameters that hold in every variant.
    parameters: dict[str, Any] = {}
    #: The steps of each axis. If an axis has several keys, joined by ", ", each step is a list.
    sweep: dict[str, list[Any]] = {}
    #: Conditions in SQL over `variants`. The grid keeps only the variants that meet them all.
    require: list[str] = Field(
        [], max_length=100, description='a list of up to 100 conditions, such as ["tiles = 48"]'
    )
    #: The changes of each named variant.
    variants: dict[str, dict[str, Any]] = {}
    #: By name: an expression over `games`, or `{TABLE: expression}` for one over another table.
    metrics: dict[str, Any] = {}
    #: By `METRIC` or `METRIC.KEY`.
    target: dict[str, TargetValue] = {"seat_gap": 0.0}

    _origin: Origin = Origin()

    @classmethod
    def checked(cls, settings: dict[str, Any]) -> Self:
        """Build a config, or raise BadInputError for the first setting that is wrong."""
        if not settings.get("bots"):
            raise BadInputError('no bots: give --bot greedy, or bots = ["greedy"] in a config')
        check_utf_8(json.dumps(settings, ensure_ascii=False, default=lambda _: None))
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            key = str(error.errors()[0]["loc"][0])
        value, expected = settings[key], cls.model_fields[key]
        if key == "bots":
            raise BadInputError(f"{len(value)} bots are too many; the most is {MAX_BOTS}")
        if expected.description:
            raise BadInputError(f"{key} must be {expected.description}, not {as_toml(value)}")
        raise unknown(key, value, get_args(expected.annotation))

    def stored(self) -> dict[str, Any]:
        """Return the config for `run.json`. A polars metric could carry code, so it is left out."""
        in_sql = {name: metric for name, metric in self.metrics.items() if _is_sql(metric)}
        return self.model_copy(update={"metrics": in_sql}).model_dump(mode="json")

    @property
    def origin(self) -> Origin:
        """This survives `model_copy`. It is empty for a config that was read from a run."""
        return self._origin

    def with_origin(self, origin: Origin) -> Self:
        config = self.model_copy()
        config._origin = origin
        return config


def _is_sql(metric: object) -> bool:
    return all(map(_is_sql, metric.values())) if isinstance(metric, dict) else type(metric) is str
