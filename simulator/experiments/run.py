"""A run as `simulator.open_run` gives it.

SciPy, the charts and the compiled engine are slow to load, so each is imported where it is used.
"""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from simulator.analysis.query import answer
from simulator.analysis.runs import Runs, unaccounted
from simulator.errors import BadInputError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from simulator.analysis.wanted import Wanted
    from simulator.report.pages import Page
    from simulator.report.replay.page import WatchableGame
    from simulator.report.replay.review import Review

Folder = str | PathLike[str]

_ROWS_AT_ONCE = 1_000_000


class Run:
    """The records of one run or several, as they stood when opened.

    `metrics` defines users' metrics, as `[metrics]` does, beside those that the runs store.
    Nothing in a run is executed, unless `trust` lets `game` execute its house rules.
    """

    def __init__(
        self,
        path: Folder,
        *more: Folder,
        metrics: Mapping[str, Any] | None = None,
        trust: bool = False,
    ) -> None:
        self._trust = trust
        self._runs = Runs.open(path, *more, metrics=metrics)
        _warn(remark for folder in self._runs.folders for remark in unaccounted(folder))

    def __repr__(self) -> str:
        paths = ", ".join(repr(str(path)) for path in self.paths)
        return f"<Run {paths}: {self._runs.games:,} games>"

    def _repr_html_(self) -> str:
        from simulator.report.summary import summary_of

        return summary_of(self._runs)

    @property
    def path(self) -> Path:
        """The first of `paths`."""
        return self.paths[0]

    @property
    def paths(self) -> list[Path]:
        return [folder.path for folder in self._runs.folders]

    @property
    def remarks(self) -> list[str]:
        """What the commands would say of these games, such as that a run is unfinished."""
        return list(self._runs.remarks)

    @property
    def origins(self) -> pl.DataFrame:
        """A row for each variant of each folder, with what its ids and deals have had added."""
        rows = [
            (
                str(h.run.path),
                h.run.manifest.seed,
                h.entry.variant,
                h.pool.number,
                h.id_shift,
                h.deal_shift,
            )
            for h in self._runs.holdings
        ]
        columns = ["path", "seed", "own_variant", "variant", "game_id_shift", "deal_shift"]
        return pl.DataFrame(rows, columns, orient="row").cast({"variant": pl.Int32})

    @property
    def variants(self) -> pl.LazyFrame:
        """A row a variant: its number and name, every rule, and every other swept key."""
        return self._runs.table("variants")

    @property
    def scores(self) -> pl.LazyFrame:
        """A row for each game and seat."""
        return self._runs.table("scores")

    @property
    def moves(self) -> pl.LazyFrame:
        """A row a turn, with its `bot`, `side` and `tile`. A run of scores only has no rows."""
        return self._runs.table("moves")

    @property
    def games(self) -> pl.LazyFrame:
        """A row a game: each side's bot and score, the winner, and the margin.

        `winner` and `winner_side` are null if the win is shared, and `margin` after a forfeit.
        """
        return self._runs.table("games")

    def sql(self, query: str) -> pl.DataFrame:
        """The answer of `schokoly sql`, whose integers are too wide to wrap."""
        return pl.concat(answer(self._runs, query, _ROWS_AT_ONCE))

    def game(self, game_id: int, *, trust: bool = False) -> "WatchableGame":
        """One game, to step through: `.view(turn)` is what the bot saw on that turn.

        That executes the house rules, and one that is not shipped only with `trust`.
        """
        holding, (entry, scores, moves) = self._runs.game_rows(game_id)
        if moves is None:
            raise BadInputError(
                f"{holding.run.path} holds no moves of game {game_id}, only its scores"
            )
        from simulator.bots.copies import rules_of_run
        from simulator.report.replay.page import WatchableGame

        (rules,) = rules_of_run(holding.run.path, [entry.parsed_rules()], trust or self._trust)
        return WatchableGame(rules, scores, moves, self._runs)

    def positions(
        self,
        batch_size: int = 256,
        *,
        bots: str | Sequence[str] | None = None,
        phases: str | Sequence[str] | None = None,
        variant: int | str | None = None,
        trust: bool = False,
    ) -> Iterator[dict[str, "NDArray[Any]"]]:
        """Training data, in batches: a row for each decision of these bots in these phases.

        The arrays are `observation` and `action_mask`, as `simulator.env` gives them, `action`,
        the seat's `result`, `game_id`, `turn`, `seat` and `phase`. Forfeited games are left out.
        """
        from simulator.experiments.positions import positions_of

        return positions_of(self._runs, batch_size, bots, phases, variant, trust or self._trust)

    def leaderboard(
        self, *, anchor: str | None = None, variant: int | str | None = None
    ) -> pl.DataFrame:
        """The table of `schokoly leaderboard`. `anchor` is a bot, or as "greedy=1500"."""
        from simulator.analysis.leaderboard import Leaderboard

        return Leaderboard(self._runs, anchor=anchor, variant=variant).ratings

    def balance(self, metrics: "Wanted | None" = None, *, base: int | str = 0) -> pl.DataFrame:
        """The table of `schokoly balance`: every metric, or those named or defined."""
        from simulator.analysis.balance import Balance

        balance = Balance(self._runs, metrics, base=base)
        _warn(balance.on_own_metrics())
        return balance.table

    def report(
        self, path: Folder | None = None, *, metrics: "Wanted" = (), base: int | str | None = None
    ) -> "Page":
        """The page of `schokoly report`, which is also saved if a `path` is given."""
        from simulator.report.report_page import report_page

        return report_page(self._runs, path, base, metrics)[1]

    def replay(
        self, game_id: int, path: Folder | None = None, *, turn: int | None = None
    ) -> "Page":
        """A game to step through, from its end or from `turn`; also saved if a `path` is given."""
        from simulator.report.replay.page import replay_page

        page = replay_page(self._runs, game_id, turn)
        if path is not None:
            page.save(path)
        return page

    def review(self, game_id: int, *, worlds: int | None = None, trust: bool = False) -> "Review":
        """As `schokoly review`: its `.table`, and its `.page`, which `.save(path)` writes."""
        from simulator.experiments.review import review_game

        return review_game(self._runs, game_id, worlds, trust or self._trust)


def open_run(path: Folder, *more: Folder, trust: bool = False) -> Run:
    """Open a run's folder, finished or not, or several as one. BadInputError if one is no run.

    With `trust`, a game's `view` may execute the run's own house rules.
    """
    return Run(path, *more, trust=trust)


def _warn(remarks: Iterable[str]) -> None:
    for remark in remarks:
        warnings.warn(remark, stacklevel=3)
