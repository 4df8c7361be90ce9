"""`run.json`: what a run is meant to hold, and how far it has come."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from simulator import __version__
from simulator.errors import BadInputError
from simulator.files import check_utf_8
from simulator.game.fitting import MAX_FITS
from simulator.game.played import HOUSE_COLUMNS, SeatColumns
from simulator.game.rules import Rules
from simulator.locations import Location
from simulator.records.fits import fits_among, fits_of
from simulator.records.parts import Span, gaps
from simulator.shipped_files import BOTS_WITH_WEIGHTS

#: Reading a run depends on this number alone. It covers the columns, the rules and the shuffle.
FORMAT_VERSION = 1
#: Only resuming depends on this. Raise it when the same bots and seed would play different games.
ENGINE_BEHAVIOUR = 1
MANIFEST = "run.json"
#: A league's folder has league.json in place of run.json, and a folder of runs.
LEAGUE, RUNS = "league.json", "runs"
#: The folder, inside a tune's, of the run that plays its winner on fresh deals.
CONFIRMATION = "confirmation"
#: The folder, inside a tune's, of the run that plays the trials of `--trials`.
TRIALS = "trials"

#: The commands that know all their deals before the first game. Others choose them as they go.
FIXED_SIZE_COMMANDS = ("run", "sweep")

#: Each variant has this many game ids, so that extending a run renumbers nothing.
IDS_PER_VARIANT = 10**10
#: When runs are read together, each seed has this many deal numbers.
DEALS_PER_SEED = 10**12

#: The name and the identity that the records give to a person.
HUMAN = "human"
#: The columns of `scores` that people's final scores do not tell. They are null in an import.
NOT_IMPORTED = tuple(name for name in SeatColumns._fields if name not in ("score", "result", "end"))

Status = Literal["running", "interrupted", "complete"]
_FileName = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]


class BotEntry(BaseModel):
    """A bot as it plays in one variant."""

    name: str
    #: A hash of its files and parameters, and of whether it learns.
    identity: str
    #: Its identity without learning, or None if it does not learn.
    unlearnt: str | None = None
    #: The name of the weights that it starts from, or None if it plays without weights.
    shipped_weights: str | None = None
    #: If it is on the ladder of skill, its place there.
    rung: list[int] | None = None
    parameters: dict[str, Any] = {}
    #: The mean over `timed_moves` turns, a sample of those played; None before the first.
    seconds_per_move: float | None = None
    timed_moves: int = Field(default=0, ge=0, lt=2**63)

    @property
    def learns(self) -> bool:
        return self.unlearnt is not None

    @property
    def base_identity(self) -> str:
        """The identity of the bot as the config gives it, whether or not it learns."""
        return self.unlearnt or self.identity

    def add_timing(self, seconds: float, moves: int) -> None:
        if moves:
            total = (self.seconds_per_move or 0.0) * self.timed_moves + seconds
            self.timed_moves += moves
            self.seconds_per_move = total / self.timed_moves


class VariantEntry(BaseModel):
    """A variant and its deals: `deal_count` of them, from `first_deal` on."""

    variant: int = Field(ge=0)
    name: str
    rules: dict[str, Any]  # as `Rules.settings` gives them
    swept: dict[str, Any] = {}  # by config key, such as "rules.smarties"
    #: For a trial of a search: which step it takes on each axis of the sweep.
    steps: list[int] | None = None
    deck_remarks: list[str] = []
    bots: list[BotEntry]
    first_deal: int = Field(default=0, ge=0)
    deal_count: int = Field(ge=0)
    games_per_deal: int = Field(ge=1)
    #: Bots that are added to a sweep get entries of their own, so that no game's id changes. The
    #: lineups of only these first bots are left out, since an earlier entry has them.
    earlier_bots: int = Field(default=0, ge=0)
    #: If people played, who had each seat. Otherwise the schedule seats the bots.
    seating: list[str] | None = None
    #: Whether any bot learns this variant, and so plays by its fits.
    learns: bool = False
    #: How many fits take turns, from the number `first_fit` on. None: more as the deals go on.
    fit_count: int | None = Field(default=None, ge=1, le=MAX_FITS)
    first_fit: int = Field(default=0, ge=0, le=2 * MAX_FITS)  # a tune's stages skip some
    #: By number, the name in `weights/` of each fit that has been learnt.
    fits: dict[Annotated[str, Field(pattern="^[0-9]{1,3}$")], _FileName] = {}
    #: A challenger that still clearly beats one of the fits, as `Fit.beaten_by` names it.
    beaten_by: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_single_fit(cls, stored: Any) -> Any:
        """Before the column `fit`, a variant that was learnt named its one fit as `weights`."""
        has_one = isinstance(stored, dict) and stored.get("weights")
        return stored | {"fits": {"0": stored["weights"]}} if has_one else stored

    def fits_of(self, deals: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the number of the fit that plays each of these deals."""
        return self.first_fit + fits_of(deals, self.fit_count)

    def fits_in(self, deals: range) -> list[int]:
        """Return the numbers of the fits that these deals need."""
        numbers = fits_among(deals, self.fit_count) if self.learns else []
        return [self.first_fit + number for number in numbers]

    def add_fit(self, number: int, name: str, beaten_by: str | None) -> None:
        """Record a fit. The entry does not depend on the order in which they are learnt."""
        fits = self.fits | {str(number): name}
        self.fits = dict(sorted(fits.items(), key=lambda pair: int(pair[0])))
        self.beaten_by = min(filter(None, (self.beaten_by, beaten_by)), default=None)

    @property
    def deals(self) -> range:
        return range(self.first_deal, self.first_deal + self.deal_count)

    @property
    def games(self) -> int:
        return self.deal_count * self.games_per_deal

    def parsed_rules(self) -> Rules:
        """Return the rules. A house rule that is not shipped lacks its code, and cannot run."""
        return Rules.recorded(self.rules)

    def game_ids(self, deals: range) -> range:
        """Return the ids of the games on these deals. They are consecutive, deal by deal."""
        origin = self.variant * IDS_PER_VARIANT - self.first_deal * self.games_per_deal
        return range(
            origin + deals.start * self.games_per_deal, origin + deals.stop * self.games_per_deal
        )


class RuleEntry(BaseModel):
    """A house rule's file."""

    path: str | None  # where it was read, unless it is a shipped one
    summary: str
    functions: list[str]


class Forfeit(BaseModel):
    game_id: int
    turn: int
    end: str
    detail: str  # a traceback, or a sentence


class HintsAndUndos(BaseModel):
    """The help that people took in a game: the turn of each hint, and the turn after each undo."""

    hints: list[int] = []
    undos: list[int] = []


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    status: Status = "running"
    command: str = "run"  # which command began the run
    #: In seconds since 1970. None if the release that wrote the run did not say.
    began: int | None = Field(default_factory=lambda: int(time.time()), ge=0, lt=2**37)
    version: str = __version__
    engine_behaviour: int = ENGINE_BEHAVIOUR
    seed: int = Field(ge=0, lt=2**63)
    #: Whether a game was lost on time. Only then can the records depend on the machine.
    time_limit_struck: bool = False
    #: By bot: of the games that it forfeited, the one with the lowest id.
    first_forfeits: dict[str, Forfeit] = {}
    #: The workers' remarks on the games, each one once.
    remarks: list[str] = []
    config: dict[str, Any] = {}
    #: The options of `compare` or `tune`, by which it chose its deals.
    options: dict[str, float] = {}
    #: Whether `scores` has the `house_` columns. A stored run without this key lacks them.
    house_columns: bool = True
    #: The same for the column `fit`.
    fit_column: bool = True
    #: The same for the column `gained` of `moves`.
    gained_column: bool = True
    #: By `HouseRule.version`.
    house_rules: dict[str, RuleEntry] = {}
    #: By `game_id`, for the games of `play`.
    aids: dict[str, HintsAndUndos] = {}
    variants: list[VariantEntry] = Field(min_length=1)

    @field_validator("config")
    @classmethod
    def _check_config(cls, config: dict[str, Any]) -> dict[str, Any]:
        _ReadConfigKeys.model_validate(config, strict=True)
        return config

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        # The seals include the seed, so an edited seed would make every part look damaged.
        if (seed := self.config.get("seed", self.seed)) != self.seed:
            raise ValueError(f"it has two seeds, {self.seed} and {seed!r}")
        if [entry.variant for entry in self.variants] != list(range(len(self.variants))):
            raise ValueError("the variants are not numbered 0, 1, ...")
        return self

    @property
    def tables(self) -> tuple[str, ...]:
        """The tables that the run records, in the order in which a part's files are written."""
        return ("scores",) if self.config.get("record") == "scores" else ("moves", "scores")

    def absent_columns(self, table: str) -> tuple[str, ...]:
        """Return the columns of a table that the release which wrote the run did not have."""
        if table == "moves":
            return ("gained",) * (not self.gained_column)
        return HOUSE_COLUMNS * (not self.house_columns) + ("fit",) * (not self.fit_column)

    @property
    def is_import(self) -> bool:
        """Whether its games are people's, of which only the final scores are known."""
        return self.command == "import"

    @property
    def games(self) -> int:
        """The number of games that the run holds once it is complete."""
        return sum(entry.games for entry in self.variants)

    @property
    def resumes_as_run(self) -> bool:
        """Whether all the run's deals are known, so that `schokoly run` can play missing ones."""
        return self.command in FIXED_SIZE_COMMANDS or self.status == "complete"

    def resume_obstacle(self) -> str | None:
        """Say why this release cannot add games to the run, and what to do. None if it can.

        The manifest alone cannot tell whether a built-in bot has changed.
        """
        advice = "finish it with the release that began it, or start a new run"
        if self.command == "play":
            return "people played its games; to play more, give this --out to `schokoly play`"
        if self.is_import:
            return "people played its games; import them again into a new folder"
        if self.engine_behaviour != ENGINE_BEHAVIOUR:
            return (
                f"the engine's behaviour has changed, from {self.engine_behaviour} in schokoly "
                f"{self.version} to {ENGINE_BEHAVIOUR} in {__version__}; {advice}"
            )
        if not self.house_columns:
            return f"schokoly {self.version} wrote the run without the house_ columns; {advice}"
        return None

    def missing(self, held: Iterable[Span]) -> list[Span]:
        """Return the deals that the run is meant to hold, and that none of these spans has."""
        deals = defaultdict(list)
        for span in held:
            deals[span.variant].append(span.deals)
        return [
            Span(entry.variant, gap)
            for entry in self.variants
            for gap in gaps(entry.deals, deals[entry.variant])
        ]

    def games_in(self, held: Iterable[Span]) -> int:
        return sum(len(deals) * self.variants[variant].games_per_deal for variant, deals in held)

    def accounts_for(self, span: Span) -> bool:
        """Whether the run is meant to hold all of these deals."""
        known = self.variants[span.variant].deals if span.variant < len(self.variants) else range(0)
        return span.deals[0] in known and span.deals[-1] in known

    @classmethod
    def read(cls, folder: Location) -> Self:
        """Read the manifest of the run in `folder`. Raises BadInputError if that fails."""
        check_utf_8(str(folder.absolute()))
        path = folder / MANIFEST
        try:
            stored = json.loads(path.read_bytes())
            json.dumps(stored, ensure_ascii=False).encode()  # JSON can hold a lone surrogate
        except (FileNotFoundError, NotADirectoryError):
            cause = f"it has no {MANIFEST}" if folder.is_dir() else "there is no such folder"
            if (folder / LEAGUE).exists():
                cause = f"it is a league, whose runs are in {folder / RUNS}"
            raise BadInputError(f"{folder} is not a run: {cause}") from None
        except OSError as error:
            raise BadInputError(f"cannot read {path}: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            raise BadInputError(f"{path} is damaged: {error}") from None
        found = stored.get("format_version") if isinstance(stored, dict) else None
        if not isinstance(found, int):
            raise BadInputError(f"{folder} is not a run: its {MANIFEST} has no format_version")
        if found > FORMAT_VERSION:
            raise BadInputError(
                f"{folder} is in format {found}, which is newer than the format {FORMAT_VERSION} "
                f"that schokoly {__version__} reads; upgrade schokoly"
            )
        absent = dict.fromkeys(("house_columns", "fit_column", "gained_column"), False)
        stored = {"began": None, **absent, **stored}
        try:
            manifest = cls.model_validate(stored, strict=True)
        except ValidationError as error:
            raise BadInputError(f"{path} is damaged: {first_problem(error)}") from None
        for entry in manifest.variants:
            try:
                entry.rules = entry.parsed_rules().settings()  # a missing rule gets its default
                _check_variant(entry)
            except BadInputError as error:
                raise BadInputError(
                    f"{path} is damaged: variant {entry.variant}: {error}"
                ) from None
            if not manifest.fit_column:
                _treat_as_one_fit(entry, manifest.config)
        return manifest

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=2).encode() + b"\n"


class _ReadConfigKeys(BaseModel):
    """The keys of a stored config that readers use. Only `--resume` and `verify` check the rest."""

    title: str = ""
    note: str = ""
    bots: list[str] = []
    repeats: int = Field(default=1, ge=1)
    record: Literal["all", "scores"] = "all"
    sweep: dict[str, Any] = {}
    variants: dict[str, dict[str, Any]] = {}
    target: dict[str, Any] = {}
    metrics: dict[str, Any] = {}


def first_problem(error: ValidationError) -> str:
    """Describe pydantic's first complaint in one line, such as "seed: Field required"."""
    first = error.errors()[0]
    where, cause = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
    return f"{where}: {cause}" if where else cause


def _treat_as_one_fit(entry: VariantEntry, config: dict[str, Any]) -> None:
    """Describe a variant of a run without the column `fit`: each bot had one set of weights."""
    for bot, written in zip(entry.bots, config.get("bots", ()), strict=False):
        if written.partition(":")[0].lower() in BOTS_WITH_WEIGHTS:  # the first release does not say
            bot.shipped_weights = bot.shipped_weights or "expert"
    for bot in entry.bots:
        if bot.shipped_weights and False not in (config.get("learn"), bot.parameters.get("learn")):
            bot.unlearnt = bot.base_identity
    entry.learns, entry.fit_count = any(bot.learns for bot in entry.bots), 1


def _check_variant(entry: VariantEntry) -> None:
    """Raise BadInputError for a stored variant that no command can have written."""
    names = {bot.name for bot in entry.bots}
    if not names or len(names) < len(entry.bots):
        raise BadInputError("it needs bots, each with a name of its own")
    if entry.earlier_bots >= len(names):
        raise BadInputError("all its bots are earlier ones")
    if entry.seating is not None and (
        len(entry.seating) != entry.rules["players"] or set(entry.seating) != names
    ):
        raise BadInputError("its seating does not give each seat one of its bots")
    if (
        max(entry.games, entry.games_per_deal) > IDS_PER_VARIANT
        or entry.deals.stop > DEALS_PER_SEED
    ):
        raise BadInputError("it has more games or deals than a variant can")
    if entry.swept.get("rules.handicap", entry.rules["handicap"]) != entry.rules["handicap"]:
        raise BadInputError("its swept handicap is not that of its rules")
