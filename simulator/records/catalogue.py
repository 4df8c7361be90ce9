"""Finds the runs and leagues in a folder, and lists them."""

import os
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl

from simulator.errors import BadInputError, SchokolyError
from simulator.locations import Location, listing
from simulator.records.folder import RunFolder
from simulator.records.league import LeagueManifest
from simulator.records.locks import is_locked
from simulator.records.manifest import LEAGUE, MANIFEST
from simulator.records.parts import OPEN_GAME

_SCHEMA = pl.Schema(
    {
        "folder": pl.String(),
        "title": pl.String(),
        "began": pl.Datetime(),
        "command": pl.String(),
        "bots": pl.List(pl.String),
        "variants": pl.Int64(),
        "games": pl.Int64(),
        "status": pl.String(),
    }
)


class Experiment(NamedTuple):
    """A run, or a league with its runs."""

    path: Location
    runs: list[RunFolder]
    league: LeagueManifest | None

    @classmethod
    def open(cls, path: Location) -> "Experiment":
        league = LeagueManifest.read(path)
        return cls(path, league.runs_in(path) if league else [RunFolder.open(path)], league)

    @property
    def began(self) -> float:
        return self.runs[0].began if self.runs else (self.path / LEAGUE).stat().st_mtime


def open_experiments(path: Location) -> list[Experiment]:
    """Open a run, a league, or all those under a folder. BadInputError if there is no game.

    The oldest come first, so that a new run in the folder changes no older game's id.
    """
    # If there are none, opening the folder itself says why.
    found = [Experiment.open(each) for each in list(_search(path, set())) or [path]]
    if not any(each.runs for each in found):
        raise BadInputError(f"the league {found[0].path} has no games yet; enter another bot")
    return sorted((each for each in found if each.runs), key=lambda each: each.began)


def list_experiments(folder: Location) -> tuple[pl.DataFrame, list[str]]:
    """Return a row for each run or league under a folder, oldest first, and why any is damaged."""
    if not folder.is_dir():
        raise BadInputError(f"there is no folder {folder}")
    rows, problems = [], []
    for path in _search(folder, set()):
        try:
            row = _describe(Experiment.open(path))
        except SchokolyError as error:
            row = {"status": "unreadable"}
            problems.append(str(error))
        rows.append({"folder": str(path).encode(errors="replace").decode(), **row})
    return pl.DataFrame(rows, _SCHEMA).sort("began", maintain_order=True), problems


def _search(folder: Location, seen: set[str]) -> Iterator[Location]:
    """Yield the outermost runs and leagues, by name. `seen` keeps a link from going in circles."""
    if (real := os.path.realpath(str(folder))) in seen:
        return
    seen.add(real)
    folders, files = listing(folder)
    if MANIFEST in files or LEAGUE in files:
        yield folder
        return
    for name in sorted(name for name in folders if not name.startswith(".")):
        yield from _search(folder / name, seen)


def _describe(experiment: Experiment) -> dict[str, Any]:
    _, runs, league = experiment
    entries = [entry for run in runs for entry in run.manifest.variants]
    bots = league.versions if league else [bot for entry in entries for bot in entry.bots]
    statuses = (_status(run) for run in runs)
    return {
        "title": (league or runs[0].manifest).config.get("title") or None,
        "began": datetime.fromtimestamp(int(experiment.began)),
        "command": "league" if league else runs[0].manifest.command,
        "bots": list(dict.fromkeys(bot.name for bot in bots)),
        "variants": 1 if league else sum(not entry.earlier_bots for entry in entries),
        "games": sum(run.games for run in runs),
        "status": next((status for status in statuses if status != "complete"), "complete"),
    }


def _status(run: RunFolder) -> str:
    status = run.manifest.status
    if status == "running" and not is_locked(run.path):  # it was killed outright
        return "interrupted"
    if run.manifest.command == "play" and (run.path / OPEN_GAME).exists():
        return "open game"
    return "damaged" if status == "complete" and run.missing() else status
