"""A league's folder: `league.json`, copies of its bots in `bots/`, and ordinary runs in `runs/`."""

from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from simulator.errors import BadInputError
from simulator.files import flush, write_file
from simulator.locations import Location, listing
from simulator.records.folder import RunFolder
from simulator.records.manifest import LEAGUE, MANIFEST, RUNS, first_problem


class BotVersion(BaseModel):
    """A bot as it was when it entered the league."""

    name: str  # its name in the records: that of the bot, and later with "@2", "@3", ...
    bot: str
    number: int
    identity: str
    target: str  # a built-in bot's name, or else the name of its copy in `bots/`
    parameters: dict[str, Any]
    entered: date
    retired: bool = False  # a retired version plays no more games


class LeagueManifest(BaseModel):
    """The contents of `league.json`."""

    format_version: Literal[1] = 1
    config: dict[str, Any]  # its `games` are the games of one pairing
    versions: list[BotVersion] = []  # in the order in which they entered
    set_aside: list[str] = []  # the names of unfinished runs that do not count

    @property
    def active(self) -> list[BotVersion]:
        return [version for version in self.versions if not version.retired]

    @classmethod
    def read(cls, folder: Location) -> Self | None:
        """Read `league.json`, or return None if the folder is not a league."""
        if not (path := folder / LEAGUE).is_file():
            return None
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            cause = first_problem(error)
            raise BadInputError(f"{path} is damaged, or from a newer schokoly: {cause}") from None

    def save(self, folder: Path) -> None:
        write_file(folder / LEAGUE, self.model_dump_json(indent=2) + "\n")
        for path in (folder / LEAGUE, folder):
            flush(path)

    def runs_in(self, folder: Location) -> list[RunFolder]:
        """Open the league's runs, except those that were set aside."""
        names = sorted(set(listing(folder / RUNS)[0]) - set(self.set_aside))
        paths = (folder / RUNS / name for name in names)
        return [RunFolder.open(path) for path in paths if (path / MANIFEST).exists()]
