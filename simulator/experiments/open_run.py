"""`simulator.open_run`, and the `Run` through which Python reads a run's records.

SciPy, the charts and the compiled engine are slow to load, so each is imported where it is used.
"""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import polars as pl

from simulator.analysis.learning import doubt_remarks
from simulator.analysis.runs import Runs, query_runs, stray_part_remarks
from simulator.errors import BadInputError
from simulator.forks import refuse_unsafe_fork
from simulator.locations import Location
from simulator.paths import Given, location
from simulator.records.catalogue import list_experiments

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from simulator.analysis.metric_selection import MetricSelection
    from simulator.report.pages import Page
    from simulator.report.replay.page import WatchableGame
    from simulator.report.replay.review import Review

File = str | PathLike[str]

_SQL_BATCH_ROWS = 1_000_000


class Run:
    """The records of one run or several, as they stood when opened.

    `metrics` defines further metrics, as `[metrics]` in a config does. No code in a run is
    executed, except that `trust` lets `game`, `positions` and `review` execute its house rules.
    """

    def __init__(
        self,
        path: Given,
        *more: Given,
        metrics: Mapping[str, Any] | None = None,
        trust: bool = False,
    ) -> None:
        self._trust = trust
        refuse_unsafe_fork()
        folders = (location(each).absolute() for each in (path, *more))
        self._opened = Runs.open(*folders, metrics=metrics)
        _warn(remark for folder in self._runs.folders for remark in stray_part_remarks(folder))

    @property
    def _runs(self) -> Runs:
        refuse_unsafe_fork()
        return self._opened

    def __repr__(self) -> str:
        paths = ", ".join(repr(str(path)) for path in self.paths)
        return f"<Run {paths}: {self._runs.games:,} games>"

    def _repr_html_(self) -> str:
        from simulator.report.results import notebook_summary

        return notebook_summary(self._runs)

    @property
    def path(self) -> Location:
        """The first of `paths`."""
        return self.paths[0]

    @property
    def paths(self) -> list[Location]:
        return [folder.path for folder in self._runs.folders]

    @property
    def remarks(self) -> list[str]:
        """The warnings that the commands print, such as that a run is unfinished."""
        runs = self._runs
        return [*doubt_remarks(runs.entries, range(len(runs.entries))), *runs.remarks]

    @property
    def origins(self) -> pl.DataFrame:
        """A row for each variant of each folder, with the offsets of its game ids and deals."""
        rows = [
            (
                str(origin.run.path),
                origin.run.manifest.seed,
                origin.entry.variant,
                origin.pool.number,
                origin.id_shift,
                origin.deal_shift,
            )
            for origin in self._runs.origins
        ]
        columns = ["path", "seed", "own_variant", "variant", "game_id_shift", "deal_shift"]
        return pl.DataFrame(rows, columns, orient="row")

    @property
    def variants(self) -> pl.LazyFrame:
        """A row for each variant: its number and name, every rule, and every other swept key."""
        return self._runs.table("variants")

    @property
    def scores(self) -> pl.LazyFrame:
        """A row for each game and seat."""
        return self._runs.table("scores")

    @property
    def moves(self) -> pl.LazyFrame:
        """A row for each turn, with its `bot`, `side` and `tile`; none if only scores were kept."""
        return self._runs.table("moves")

    @property
    def games(self) -> pl.LazyFrame:
        """A row for each game: each side's bot and score, the winner, and the margin.

        `winner` and `winner_side` are null if the win is shared, and `margin` after a forfeit.
        """
        return self._runs.table("games")

    def sql(self, query: str) -> pl.DataFrame:
        """Answer a query as `schokoly sql` does, with integers wide enough not to overflow."""
        return pl.concat(query_runs(self._runs, query, _SQL_BATCH_ROWS))

    def game(self, game_id: int, *, trust: bool = False) -> "WatchableGame":
        """Return one game, whose `.view(turn)` is what the bot saw on that turn.

        A view executes the house rules, so one that is not shipped needs `trust`.
        """
        origin, (entry, scores, moves) = self._runs.game_rows(game_id)
        if moves is None:
            raise BadInputError(
                f"{origin.run.path} holds no moves of game {game_id}, only its scores"
            )
        from simulator.bots.copies import rules_of_run
        from simulator.report.replay.page import WatchableGame

        (rules,) = rules_of_run(origin.run.path, [entry.parsed_rules()], trust or self._trust)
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
        """Yield training data in batches: a row for each decision of these bots in these phases.

        The arrays are `observation` and `action_mask`, as `simulator.env` gives them, `action`,
        the seat's `result`, `game_id`, `turn`, `seat` and `phase`. Forfeited games are left out.
        """
        from simulator.experiments.positions import read_positions

        return read_positions(self._runs, batch_size, bots, phases, variant, trust or self._trust)

    def leaderboard(
        self, *, anchor: str | None = None, variant: int | str | None = None
    ) -> pl.DataFrame:
        """Return the table of `schokoly leaderboard`. `anchor` is "greedy" or "greedy=1500"."""
        from simulator.analysis.leaderboard import Leaderboard

        return Leaderboard(self._runs, anchor=anchor, variant=variant).ratings

    def balance(
        self, metrics: "MetricSelection | None" = None, *, base: int | str | None = None
    ) -> pl.DataFrame:
        """Return the table of `schokoly balance`, for all metrics or for those given."""
        from simulator.analysis.balance import Balance

        balance = Balance(self._runs, metrics, base=base)
        _warn(balance.user_metric_remarks())
        return balance.table

    def report(
        self,
        path: File | None = None,
        *,
        metrics: "MetricSelection" = (),
        base: int | str | None = None,
        title: str | None = None,
        note: str | None = None,
    ) -> "Page":
        """Return the page of `schokoly report`, and save it if a `path` is given."""
        from simulator.report.report_page import report_page

        return report_page(self._runs.titled(title, note), path, base, metrics)[1]

    def replay(self, game_id: int, path: File | None = None, *, turn: int | None = None) -> "Page":
        """Return a game's replay, open at its end or at `turn`. Save it if a `path` is given."""
        from simulator.report.replay.page import replay_page

        page = replay_page(self._runs, game_id, turn)
        if path is not None:
            page.save(path)
        return page

    def review(self, game_id: int, *, worlds: int | None = None, trust: bool = False) -> "Review":
        """Review a game as `schokoly review` does. The result has a `.table` and a `.page`."""
        from simulator.experiments.review import review_game

        return review_game(self._runs, game_id, worlds, trust or self._trust)


def open_run(path: Given, *more: Given, trust: bool = False) -> Run:
    """Open a run or a league, finished or not. Several, or a folder of them, are read as one.

    With `trust`, the run's own house rules may be executed. Raises BadInputError if a folder holds
    no run.
    """
    return Run(path, *more, trust=trust)


def runs(folder: Given = "results") -> pl.DataFrame:
    """Return the table of `schokoly runs`: a row for each run or league under the folder."""
    table, problems = list_experiments(location(folder))
    _warn(problems)
    return table


def _warn(remarks: Iterable[str]) -> None:
    for remark in remarks:
        warnings.warn(remark, stacklevel=3)
