"""Whether one part holds each of its games once, and whether they were played by the rules."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from simulator.engine.core.limits import NO_SCORE
from simulator.errors import HouseRuleError
from simulator.game.played import ENDS, HOUSE_COLUMNS, MoveColumns, Played, SeatColumns
from simulator.game.rules import Rules
from simulator.records.columns import Rows, as_played, coded, invalid
from simulator.records.manifest import Manifest
from simulator.records.parts import Part
from simulator.records.schema import schema_of
from simulator.records.seals import is_intact
from simulator.records.tables import NULLS, WORDS, Column
from simulator.tournament.schedule import schedule_in
from simulator.tournament.verify.problem import Kind, Problem

_PLACE = {"scores": "seat", "moves": "turn"}
#: What Arrow raises for a file that is not sound Parquet, or has other columns.
_UNREADABLE = (pa.ArrowException, OSError, LookupError, ValueError)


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
            nothing = np.where(scores["score"] == NO_SCORE, NO_SCORE, 0)
            scores |= dict.fromkeys(HOUSE_COLUMNS, nothing)
        scores = self._whole_games("scores", scores, np.full(len(self._ids), self._rules.players))
        self._check_schedule(scores)
        self._check_values("scores", scores, (n for n in SeatColumns._fields if n != "result"))
        self._check_results(self._of_sound_games(scores))
        if moves is not None:
            least = np.zeros(len(self._ids), np.int64)
            least[scores["game"][scores["end"] == ENDS.index("played")]] = self._rules.turns
            moves = self._whole_games("moves", moves, least)
            self._expect("moves", moves, "variant", self._part.variant)
            self._check_values("moves", moves, MoveColumns._fields)
            self._replay(self._of_sound_games(scores), self._of_sound_games(moves))
        return self._found

    def _read(self, table: str, path: Path | None) -> Rows | None:
        if path is None:
            self._note("missing", table, self._ids[0], "these games' scores have no moves")
            return None
        words = WORDS | {"bot": self._games.bots, "lineup": self._games.lineup_names}
        try:
            content = path.read_bytes()
            stored = _parsed(content, schema_of(table, self._manifest.house_columns))
            rows = coded(stored, self._rules.hand_size, words)
        except _UNREADABLE:
            self._note("damaged", table, self._ids[0], "it cannot be read")
            return None
        if not is_intact(self._manifest.seed, self._part.span, content):
            self._note("damaged", table, self._ids[0], "its checksum does not match")
        return rows

    def _whole_games(self, table: str, rows: Rows, least: Column) -> Rows:
        """The rows in order, of the games that have at least so many, numbered 0, 1, ... once.

        They gain a column `game`, which is their game's place in the part.
        """
        place, count = _PLACE[table], len(self._ids)
        most = self._rules.players if table == "scores" else self._rules.turns
        rows["game"] = rows["game_id"] - self._ids.start
        if _are_all_in_order(rows["game"], rows[place], count, most):
            return self._of_sound_games(rows)
        ours = (rows["game"] >= 0) & (rows["game"] < count)
        if len(foreign := rows["game_id"][~ours]):
            named = None if invalid(foreign)[0] else int(foreign[0])
            self._note("stray", table, named, "this game belongs to another part")
        keys = rows["game"][ours] * 2**16 + rows[place][ours]
        order = keys.argsort(kind="stable")
        rows, keys = _some(rows, np.flatnonzero(ours)[order]), keys[order]
        games, places = rows["game"], rows[place]
        counts = np.bincount(games, minlength=count)
        due = np.arange(len(games)) - (counts.cumsum() - counts)[games]
        self._fail("wrong", table, games[(places < 0) | (places >= most)], f"no such {place}")
        self._fail("doubled", table, games[1:][keys[1:] == keys[:-1]], f"a {place} has two rows")
        short = np.union1d(games[places != due], np.flatnonzero(counts < least))
        self._fail("missing", table, short, f"a {place} has no row")
        return self._of_sound_games(rows)

    def _check_schedule(self, scores: Rows) -> None:
        games, at, seats = self._games, scores["game"], scores["seat"]
        # Two lineups may have one name.
        codes = {name: code for code, name in enumerate(games.lineup_names)}
        lineups = np.array([codes[name] for name in games.lineup_names])
        expected: dict[str, Column | int] = {
            "variant": games.variant,
            "deal": games.deals[at],
            "repeat": games.repeats[at],
            "side": np.array(self._rules.side_by_seat)[seats],
            "bot": games.by_seat[at, seats],
            "lineup": lineups[games.lineups[at]],
        }
        for name, values in expected.items():
            self._expect("scores", scores, name, values)

    def _check_values(self, table: str, rows: Rows, names: Iterable[str]) -> None:
        for name in names:
            if (wrong := invalid(rows[name])).any():
                self._fail("wrong", table, rows["game"][wrong], f"{name} has no valid value")

    def _check_results(self, scores: Rows) -> None:
        """All that can be said of results without the moves."""
        game, result, score = (
            scores[name].reshape(-1, self._rules.players) for name in ("game", "result", "score")
        )
        shared_out = np.abs(result[:, : self._rules.sides].sum(axis=1) - 1) < 1e-9
        to_the_best = (result == 0) | (score == score.max(axis=1, keepdims=True))
        unjust = ~(shared_out & (to_the_best & ~np.isnan(result)).all(axis=1))
        self._fail("wrong", "scores", game[unjust, 0], "the results do not follow from the scores")

    def _replay(self, scores: Rows, moves: Rows) -> None:
        from simulator.game.audit import replay_games

        games = np.flatnonzero(self._sound)
        turns = np.diff(moves["game"].searchsorted(games), append=len(moves["game"]))
        recorded = as_played(turns.astype(np.int8), scores, moves)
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
        columns = ((each.turns, *each.seats, *each.moves) for each in (recorded, replayed))
        if all(map(np.array_equal, *columns)):
            return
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

    def _expect(self, table: str, rows: Rows, name: str, values: Column | int) -> None:
        if (differs := rows[name] != values).any():
            self._fail(
                "wrong", table, rows["game"][differs], f"{name} is not what the schedule says"
            )

    def _fail(self, kind: Kind, table: str, games: Column, detail: str) -> None:
        """Name these games, given by their places in the part, unless they are named already."""
        if len(games := np.unique(games[self._sound[games]])):
            self._sound[games] = False
            others = f" (and in {len(games) - 1:,} more of its games)" if len(games) > 1 else ""
            self._note(kind, table, self._ids[games[0]], detail + others)

    def _note(self, kind: Kind, table: str, game_id: int | None, detail: str) -> None:
        self._found.append(Problem(kind, f"{table}/{self._part.span.file_name}", game_id, detail))

    def _of_sound_games(self, rows: Rows) -> Rows:
        return rows if self._sound.all() else _some(rows, self._sound[rows["game"]])


def _parsed(content: bytes, schema: pa.Schema) -> pa.Table:
    """Text stays in its dictionaries, so that each word is looked up once and not once a row."""
    texts = {field.name: field.name for field in schema if field.type == pa.string()}
    texts |= {"start_hand": "start_hand.list.element"} if "start_hand" in schema.names else {}
    file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=list(texts.values()))
    stored = file.read(schema.names, use_threads=False)
    return pa.table(
        {f.name: stored[f.name] if f.name in texts else stored[f.name].cast(f.type) for f in schema}
    )


def _are_all_in_order(games: Column, places: Column, count: int, most: int) -> bool:
    """Whether so many games have the most rows each, in order. That is usual, and quick to tell."""
    return (
        len(games) == count * most
        and bool((games.reshape(-1, most) == np.arange(count)[:, None]).all())
        and bool((places.reshape(-1, most) == np.arange(most, dtype=places.dtype)).all())
    )


def _some(rows: Rows, chosen: Column) -> Rows:
    return {name: column[chosen] for name, column in rows.items()}


def _shown(name: str, code: np.generic) -> str:
    if code == NULLS.get(name):
        return "null"
    return WORDS[name][int(code)] if name in WORDS else str(code)
