"""A run as `simulator.open_run` gives it."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from simulator.analysis.scans import scan_games, scan_moves
from simulator.errors import BadInputError
from simulator.records.folder import RunFolder

if TYPE_CHECKING:
    from simulator.game.recorded import RecordedGame


class Run:
    """The records of a run as they stood when it was opened. Nothing in the folder is executed."""

    def __init__(
        self,
        path: str | PathLike[str],
        *more: str | PathLike[str],
        metrics: Mapping[str, Any] | None = None,
    ) -> None:
        if more:
            raise BadInputError("several runs cannot be opened as one yet")
        self._metrics = dict(metrics or {})
        self._folder = RunFolder.open(path)

    def __repr__(self) -> str:
        return f"<Run {str(self.path)!r}: {self._folder.games:,} games>"

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def variants(self) -> pl.LazyFrame:
        """A row a variant: its number and name, every rule, and every other swept key."""
        return self._folder.variants.lazy()

    @property
    def scores(self) -> pl.LazyFrame:
        """A row for each game and seat."""
        return self._folder.scan_scores()

    @property
    def moves(self) -> pl.LazyFrame:
        """A row a turn, with its `bot`, `side` and `tile`. A run of scores only has no rows."""
        return scan_moves(self._folder)

    @property
    def games(self) -> pl.LazyFrame:
        """A row a game: each side's bot and score, the winner, and the margin.

        `winner` and `winner_side` are null if the win is shared, and `margin` after a forfeit.
        """
        return scan_games(self._folder)

    def game(self, game_id: int) -> "RecordedGame":
        """One game, to step through: `.view(turn)` is what the bot saw on that turn."""
        entry, scores, moves = self._folder.game_rows(game_id)
        if moves is None:
            raise BadInputError(f"{self.path} holds no moves of game {game_id}, only its scores")
        from simulator.game.recorded import RecordedGame  # this loads the compiled engine

        return RecordedGame(entry.parsed_rules(), scores, moves)

    def leaderboard(
        self, *, anchor: str | None = None, variant: int | str | None = None
    ) -> pl.DataFrame:
        """The table of `schokoly leaderboard`."""
        from simulator.analysis.leaderboard import Leaderboard  # SciPy is slow to import

        return Leaderboard([self._folder], anchor=anchor, variant=variant).ratings

    def balance(
        self, metrics: str | Iterable[str] | None = None, *, base: int | str = 0
    ) -> pl.DataFrame:
        """The table of `schokoly balance`, with every metric or with those named."""
        from simulator.analysis.balance import Balance

        return Balance(
            self._folder, [metrics] if isinstance(metrics, str) else metrics, base=base
        ).table


def open_run(path: str | PathLike[str], *more: str | PathLike[str]) -> Run:
    """Open a run's folder, finished or not. BadInputError if it is no run."""
    return Run(path, *more)
