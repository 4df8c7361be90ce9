"""A league's folder: `league.json`, copies of its bots in `bots/`, and ordinary runs in `runs/`."""

from datetime import date
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from simulator.errors import BadInputError
from simulator.files import flush, write_file
from simulator.records.folder import RunFolder
from simulator.records.manifest import LEAGUE, MANIFEST, RUNS


class Version(BaseModel):
    """A bot as it was on entering."""

    name: str  # in the records: the bot's own, and from the second version on with "@2"
    bot: str
    number: int
    identity: str
    target: str  # a built-in bot's name, or else that of its copy
    parameters: dict[str, Any]
    entered: date
    retired: bool = False  # it plays no more


class Roster(BaseModel):
    format_version: Literal[1] = 1
    config: dict[str, Any]  # `games` are those of one pairing
    versions: list[Version] = []  # in the order of their entering
    set_aside: list[str] = []  # the runs that a retirement cut short

    @property
    def active(self) -> list[Version]:
        return [version for version in self.versions if not version.retired]

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None if the folder is no league."""
        if not (path := folder / LEAGUE).is_file():
            return None
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            first = error.errors()[0]
            cause = ": ".join([*map(str, first["loc"]), first["msg"]])
            raise BadInputError(f"{path} is damaged, or from a newer schokoly: {cause}") from None

    def save(self, folder: Path) -> None:
        write_file(folder / LEAGUE, self.model_dump_json(indent=2) + "\n")
        for path in (folder / LEAGUE, folder):
            flush(path)

    def runs_in(self, folder: Path) -> list[RunFolder]:
        """Those that count."""
        paths = (manifest.parent for manifest in sorted(folder.glob(f"{RUNS}/*/{MANIFEST}")))
        return [RunFolder.open(path) for path in paths if path.name not in self.set_aside]
