"""The folder of `play`: a run of the finished games, and beside it the game that is open.

The open game is written after every decision. A finished game's part is written first, and
run.json then commits it. So a kill at any moment loses at most a decision that the page has not
yet been told of.
"""

import shlex
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import polars as pl
from pydantic import BaseModel, Field, ValidationError

from simulator.errors import BadInputError
from simulator.game.played import Fault, PlayedGames
from simulator.paths import local_path, shortened
from simulator.play_page.setting import Options, Setting, stored_setting
from simulator.records.fits import Fit, load_fit, save_fits
from simulator.records.folder import RunFolder
from simulator.records.manifest import Forfeit, HintsAndUndos, Manifest, VariantEntry, first_problem
from simulator.records.parquet import moves_table, scores_table
from simulator.records.parts import OPEN_GAME, Span
from simulator.records.writer import RunWriter
from simulator.report.replay.game import describe_ending
from simulator.tournament.plan import end_deals_at, plan
from simulator.tournament.schedule import variant_schedule
from simulator.tournament.tournament import create_run
from simulator.words import printable


class OpenGame(BaseModel, frozen=True):
    deal: int = Field(ge=0)
    answers: tuple[Any, ...] = ()  # as `Game.answer` takes them
    #: For each step that Undo can take back, how many answers came before it.
    undo_points: tuple[int, ...] = ()
    aids: HintsAndUndos = HintsAndUndos()

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)


class GameFolder:
    """It holds the folder's lock until it is closed."""

    def __init__(self, writer: RunWriter, setting: Setting) -> None:
        self.path, self.setting = local_path(writer.path), setting
        self._writer, self._lock = writer, threading.Lock()
        self._entry = self._entry_to_extend()
        #: The game in progress as it was last saved, or else the next deal.
        self.open_game = self._read_open_game()

    @classmethod
    def create(cls, path: Path, setting: Setting) -> Self:
        manifest = _plan(setting, first_deal=0)
        manifest.status, manifest.config["games"] = "complete", 1  # the least that a config allows
        return cls(create_run(path, manifest, [setting.variant]), setting)

    @classmethod
    def reopen(cls, path: Path, options: Options) -> Self:
        """Raises BadInputError if it is in use, or if the options contradict its games."""
        writer = RunWriter.reopen(path)
        try:
            folder = cls(writer, setting := stored_setting(path, writer.manifest, options))
            given = setting.config.model_dump(include={"title", "note", "move_seconds"})
            if changed := {
                k: v for k, v in given.items() if v and v != writer.manifest.config.get(k)
            }:
                writer.manifest.config |= changed
                writer.save_manifest()
        except BaseException:
            writer.close()
            raise
        return folder

    @property
    def manifest(self) -> Manifest:
        return self._writer.manifest

    @property
    def is_empty(self) -> bool:
        return not (self.manifest.games or self.open_game.answers)

    def stored_fit(self) -> Fit | None:
        """Return the weights by which the bots played the folder's earlier games."""
        name = self._entry.fits.get("0") if self.manifest.fit_column else None
        return load_fit(self.path, name) if name else None

    def keep(self, game: OpenGame) -> None:
        """Save a game that is not over."""
        with self._lock:
            self._writer.save_file(OPEN_GAME, game.model_dump_json().encode())
            self.open_game = game

    def finish(
        self, game: OpenGame, played: PlayedGames, fault: Fault | None, fit: Fit | None
    ) -> dict[str, Any]:
        """Add a game to the run, and return its line of `endings`. It may be tried again."""
        before, entry = self.manifest, self._entry.model_copy(deep=True)
        manifest, deals = before.model_copy(deep=True), range(game.deal, game.deal + 1)
        manifest.variants[entry.variant :] = [entry]
        end_deals_at(entry, deals.stop)
        (game_id,) = ids = entry.game_ids(deals)
        manifest.config["games"], manifest.aids[str(game_id)] = manifest.games, game.aids
        if fault:
            forfeit = Forfeit(game_id=game_id, turn=fault.turn, end=fault.end, detail=fault.detail)
            manifest.first_forfeits.setdefault(self.setting.seating[fault.seat], forfeit)
            manifest.time_limit_struck |= fault.end == "timeout"
        games = variant_schedule(manifest, entry).games(self.setting.variant.rules, entry, ids)
        tables = {"scores": scores_table(games, played), "moves": moves_table(games, played)}
        with self._lock:
            try:
                if fit and entry.learns and not entry.fits:
                    entry.add_fit(0, save_fits([fit], self.path)[0], fit.beaten_by)
                self._writer.manifest = manifest
                self._writer.write_fixed_files()
                self._writer.commit_tables(Span(entry.variant, deals), tables)
                self._writer.flush()
                self._writer.save_manifest()
            except BaseException:
                self._writer.manifest = before
                raise
            self._entry, self.open_game = entry, OpenGame(deal=deals.stop)
            self._remove_open_game()
        return self._ending(game_id, tables["scores"].to_pylist(), tables["moves"].num_rows)

    def endings(self) -> list[dict[str, Any]]:
        """Return each finished game's id, and its outcome in words."""
        run = RunFolder.open(self.path)
        with run.reading():
            scores, moves = pl.collect_all([run.scan_scores(), run.scan_moves().select("game_id")])
        return [
            self._ending(game_id, rows.to_dicts(), int((moves["game_id"] == game_id).sum()))
            for (game_id,), rows in scores.group_by("game_id", maintain_order=True)
        ]

    def close(self) -> None:
        """Wait for any save in progress, and let no other start. An empty run is removed."""
        self._lock.acquire()
        if not self.open_game.answers:
            self._remove_open_game()
        if self.is_empty:
            self._writer.discard()
        self._writer.close()

    def _ending(self, game_id: int, scores: list[dict[str, Any]], turns: int) -> dict[str, Any]:
        named = [row | {"bot": self.setting.names[row["seat"]]} for row in scores]
        text = describe_ending(self.setting.variant.rules, named, turns)
        return {"id": game_id, "text": printable(text)}

    def _entry_to_extend(self) -> VariantEntry:
        """Return the run's last variant, or a new one if a release has changed a built-in bot."""
        first, last = self.manifest.variants[0], self.manifest.variants[-1]
        (new,) = _plan(self.setting, last.deals.stop).variants
        if {bot.identity for bot in new.bots} == {bot.identity for bot in last.bots}:
            return last
        number = last.variant + bool(last.games)
        name = f"{first.name}, later bots {number}" if number else first.name
        return new.model_copy(update={"variant": number, "name": name})

    def _read_open_game(self) -> OpenGame:
        path, deal = self.path / OPEN_GAME, self._entry.deals.stop
        try:
            game = OpenGame.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            game = None
        except ValidationError as error:
            raise self.damaged(first_problem(error)) from None
        # A kill can leave the part of the open game, which its end will then replace.
        last_known = deal if game and game.deal == deal else deal - 1
        unknown = RunFolder.open(self.path).unaccounted()
        if (game and game.deal > deal) or any(span.deals[-1] > last_known for span in unknown):
            raise BadInputError(
                f"{self.path} holds games of which its run.json knows nothing; "
                "put the newer run.json back, or choose another --out"
            )
        return game if game and game.deal == deal else OpenGame(deal=deal)

    def damaged(self, cause: str) -> BadInputError:
        """Return the error for an open game that cannot go on."""
        return BadInputError(
            f"{self.path / OPEN_GAME} is damaged: {cause}; remove it to begin that game again"
        )

    def _remove_open_game(self) -> None:
        with suppress(OSError):  # if it stays, it is known by its deal to be out of date
            (self.path / OPEN_GAME).unlink()


def command_for(folder: Path) -> str:
    """Return the command that goes on with a folder's games."""
    return shlex.join(["schokoly", "play", "--out", str(shortened(folder))])


def _plan(setting: Setting, first_deal: int) -> Manifest:
    deals = [range(first_deal, first_deal)]
    return plan(setting.config, [setting.variant], "play", deals, setting.seating)
