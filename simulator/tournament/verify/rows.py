"""Whether one part holds each of its games once, and whether they were played by the rules."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from simulator.errors import HouseRuleError
from simulator.game.rules import Rules
from simulator.match.played import ENDS, MoveColumns, Played, SeatColumns
from simulator.records.columns import as_played, coded
from simulator.records.folder import NO_HOUSE_RULES, UNREADABLE
from simulator.records.manifest import Manifest
from simulator.records.parts import Part
from simulator.records.schema import schema_of
from simulator.records.seals import is_intact
from simulator.records.tables import NULLS, WORDS, Column
from simulator.tournament.schedule import schedule_in
from simulator.tournament.verify.problem import Kind, Problem

GAME = pl.col("game_id")
_PLACE = {"scores": "seat", "moves": "turn"}


def part_problems(manifest: Manifest, rules: Sequence[Rules], part: Part) -> list[Problem]:
    """`rules` are each variant's."""
    return _PartCheck(manifest, rules[part.variant], part).problems()


class _PartCheck:
    """Each step names the games that fail it, and the later steps leave those out."""

    def __init__(self, manifest: Manifest, rules: Rules, part: Part) -> None:
        self._manifest, self._part = manifest, part
        entry = manifest.variants[part.variant]
        self._rules = rules
        self._ids = entry.game_ids(part.deals)
        self._games = schedule_in(manifest, entry).games(self._rules, entry.first_deal, self._ids)
        self._sound = np.ones(len(self._ids), np.bool_)
        self._found: list[Problem] = []

    def problems(self) -> list[Problem]:
        scores = self._read("scores", self._part.scores)
        moves = self._read("moves", self._part.moves) if "moves" in self._manifest.tables else None
        if scores is None:
            return self._found
        if not self._manifest.house_columns:
            scores = scores.with_columns(NO_HOUSE_RULES)
        scores = self._whole_games("scores", scores, np.full(len(self._ids), self._rules.players))
        self._check_schedule(scores)
        scores = self._coded("scores", scores, SeatColumns._fields)
        self._check_results(scores)
        if moves is not None:
            played_out = scores.filter(end=ENDS.index("played"))["game_id"].to_numpy()
            least = np.zeros(len(self._ids), np.int64)
            least[played_out - self._ids.start] = self._rules.turns
            moves = self._whole_games("moves", moves, least)
            self._expect("moves", moves, "variant", pl.Series([self._part.variant]))
            self._replay(scores, self._coded("moves", moves, MoveColumns._fields))
        return self._found

    def _read(self, table: str, path: Path | None) -> pl.DataFrame | None:
        if path is None:
            self._note("missing", table, self._ids[0], "these games' scores have no moves")
            return None
        schema = pl.Schema(schema_of(table, self._manifest.house_columns))
        try:
            content = path.read_bytes()
            rows = pl.read_parquet(content, columns=schema.names()).cast(schema)
        except UNREADABLE:
            self._note("damaged", table, self._ids[0], "it cannot be read")
            return None
        if not is_intact(self._manifest.seed, self._part.span, content):
            self._note("damaged", table, self._ids[0], "its checksum does not match")
        return rows

    def _whole_games(self, table: str, rows: pl.DataFrame, least: Column) -> pl.DataFrame:
        """The rows in order, of the games that have at least so many, numbered 0, 1, ... once."""
        place, ids = _PLACE[table], self._ids
        ours = GAME.is_between(ids[0], ids[-1]).fill_null(False)
        if (foreign := rows.filter(~ours)).height:
            self._note("stray", table, foreign["game_id"][0], "this game belongs to another part")
        rows = rows.filter(ours).with_columns(pl.col(place).fill_null(-1))
        games, places = rows["game_id"].to_numpy() - ids.start, rows[place].to_numpy()
        keys = games * 2**16 + places
        if (keys[1:] < keys[:-1]).any():
            order = keys.argsort()
            rows, games, places, keys = rows[order], games[order], places[order], keys[order]
        counts = np.bincount(games, minlength=len(ids))
        due = np.arange(len(games)) - (counts.cumsum() - counts)[games]
        most = self._rules.players if table == "scores" else self._rules.turns
        self._fail("doubled", table, games[1:][keys[1:] == keys[:-1]], f"a {place} has two rows")
        self._fail("wrong", table, games[(places < 0) | (places >= most)], f"no such {place}")
        short = np.union1d(games[places != due], np.flatnonzero(counts < least))
        self._fail("missing", table, short, f"a {place} has no row")
        return self._of_sound_games(rows)

    def _check_schedule(self, scores: pl.DataFrame) -> None:
        games, at = self._games, scores["game_id"].to_numpy() - self._ids.start
        seats = scores["seat"].to_numpy()
        expected = {
            "variant": pl.Series([games.variant]),
            "deal": pl.Series(games.deals[at]),
            "repeat": pl.Series(games.repeats[at]),
            "side": pl.Series(np.array(self._rules.side_by_seat)[seats]),
            "bot": pl.Series(games.bots).gather(games.by_seat[at, seats]),
            "lineup": pl.Series(games.lineup_names).gather(games.lineups[at]),
        }
        for name, values in expected.items():
            self._expect("scores", scores, name, values)

    def _check_results(self, scores: pl.DataFrame) -> None:
        """All that can be said of results without the moves."""
        result, score = pl.col("result"), pl.col("score")
        sides = scores.filter(pl.col("side") == pl.col("seat")).group_by(GAME)
        totals = sides.agg(
            shared_out=(result.sum() - 1).abs() < 1e-9,
            to_the_best=((result == 0) | (score == score.max())).all(),
        )
        unjust = totals.filter(~pl.all_horizontal("shared_out", "to_the_best"))
        self._fail_rows("wrong", "scores", unjust, "the results do not follow from the scores")

    def _coded(self, table: str, rows: pl.DataFrame, names: Iterable[str]) -> pl.DataFrame:
        rows = rows.with_columns(map(coded, names))
        for name in names:
            impossible = pl.col(name).is_null()
            if name == "start_hand":
                hand = pl.col(name).list
                sizes = (hand.len(), hand.drop_nulls().list.len())
                impossible |= pl.any_horizontal(size != self._rules.hand_size for size in sizes)
            self._fail_rows("wrong", table, rows.filter(impossible), f"{name} has no valid value")
        return self._of_sound_games(rows)

    def _replay(self, scores: pl.DataFrame, moves: pl.DataFrame) -> None:
        from simulator.match.audit import replay_games

        scores, moves = self._of_sound_games(scores), self._of_sound_games(moves)
        games = np.flatnonzero(self._sound)
        turns = np.bincount(moves["game_id"].to_numpy() - self._ids.start, minlength=len(self._ids))
        recorded = as_played(turns[games].astype(np.int8), scores, moves)
        seed, deals = self._manifest.seed, self._games.deals[games]
        try:
            replayed = replay_games(self._rules, seed, deals, recorded)
        except HouseRuleError as error:
            raise error.in_game(self._ids[games[error.game or 0]]) from None
        for fault in replayed.faults:
            detail = f"turn {fault.turn}: {fault.detail}"
            self._fail("illegal", "moves", games[fault.game : fault.game + 1], detail)
        self._compare(games, recorded, replayed)

    def _compare(self, games: Column, recorded: Played, replayed: Played) -> None:
        alike = recorded.turns == replayed.turns
        self._fail("wrong", "moves", games[~alike], "the replay has another number of turns")
        of_move = games[alike].repeat(recorded.turns[alike])
        for name in MoveColumns._fields:
            ours, true = getattr(recorded.moves, name), getattr(replayed.moves, name)
            if not alike.all():
                ours, true = ours[alike.repeat(recorded.turns)], true[alike.repeat(replayed.turns)]
            self._differences("moves", name, of_move, ours, true)
        for name in SeatColumns._fields:
            ours, true = getattr(recorded.seats, name), getattr(replayed.seats, name)
            rows_each = self._rules.players * (self._rules.hand_size if name == "start_hand" else 1)
            self._differences("scores", name, games.repeat(rows_each), ours, true)

    def _differences(
        self, table: str, name: str, games: Column, ours: Column, true: Column
    ) -> None:
        rows = np.flatnonzero(ours != true)
        if len(rows := rows[self._sound[games[rows]]]):
            values = (_shown(name, column[rows[0]]) for column in (ours, true))
            detail = "{} is {}, and by the rules {}".format(name, *values)
            self._fail("wrong", table, games[rows], detail)

    def _expect(self, table: str, rows: pl.DataFrame, name: str, values: pl.Series) -> None:
        if rows.height:
            differing = rows.filter(rows[name].ne_missing(values))
            self._fail_rows("wrong", table, differing, f"{name} is not what the schedule says")

    def _fail_rows(self, kind: Kind, table: str, rows: pl.DataFrame, detail: str) -> None:
        self._fail(kind, table, rows["game_id"].to_numpy() - self._ids.start, detail)

    def _fail(self, kind: Kind, table: str, games: Column, detail: str) -> None:
        """Name these games, given by their places in the part, unless they are named already."""
        if len(games := np.unique(games[self._sound[games]])):
            self._sound[games] = False
            others = f" (and in {len(games) - 1:,} more of its games)" if len(games) > 1 else ""
            self._note(kind, table, self._ids[games[0]], detail + others)

    def _note(self, kind: Kind, table: str, game_id: int | None, detail: str) -> None:
        self._found.append(Problem(kind, f"{table}/{self._part.span.file_name}", game_id, detail))

    def _of_sound_games(self, rows: pl.DataFrame) -> pl.DataFrame:
        if self._sound.all():
            return rows
        return rows.filter(self._sound[rows["game_id"].to_numpy() - self._ids.start])


def _shown(name: str, code: np.generic) -> str:
    if code == NULLS.get(name):
        return "null"
    return WORDS[name][int(code)] if name in WORDS else str(code)
