"""Checks a run's records against its manifest, their seals, the schedule and the rules."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from simulator.bots.copies import restore_sources, rules_of_run
from simulator.errors import BadInputError, HouseRuleError
from simulator.game.house_rules import check_runnable
from simulator.game.played import COLUMNS, ENDS, HOUSE_COLUMNS, TABLES, Array
from simulator.game.rules import Rules
from simulator.locations import Location, listing, local_file
from simulator.progress import Progress
from simulator.records.fits import load_fit
from simulator.records.folder import UNREADABLE, RunFolder, map_ahead
from simulator.records.manifest import IDS_PER_VARIANT, NOT_IMPORTED, Manifest
from simulator.records.parquet import ARROW_ERRORS, decode_rows, is_invalid, read_table
from simulator.records.parts import BOTS, EMPTY, RULES, WEIGHTS, Part, Span
from simulator.records.rows import Rows, move_rows, played_from_rows, scheduled_rows, seat_rows
from simulator.records.seals import is_intact
from simulator.records.variants import DERIVED, VARIANTS, variants_table
from simulator.tournament.resume import stored_config
from simulator.tournament.schedule import variant_schedule
from simulator.workers.resources import usable_cores

#: Each thread holds a part in memory.
_MAX_THREADS = 16

Kind = Literal["missing", "doubled", "damaged", "illegal", "wrong", "stray"]


class Problem(NamedTuple):
    kind: Kind
    file: str | None  # relative to the run's folder
    game_id: int | None  # the first game concerned
    detail: str


def verify(
    run: RunFolder, threads: int | None, max_listed: int, progress: Progress, trust: bool = False
) -> tuple[list[Problem], str]:
    """Check a run, and return its first problems and a summary. `threads` changes neither.

    No bot is run. A house rule that is not shipped is run only with `trust`.
    """
    rules = rules_of_run(run.path, [entry.parsed_rules() for entry in run.manifest.variants], trust)
    if run.has_moves:
        for variant in {part.variant for part in run.parts}:
            check_runnable(rules[variant].house_rules)
    stored_config(run.manifest)  # the schedule is rebuilt from it
    threads = min(usable_cores(), _MAX_THREADS) if threads is None else max(1, threads)
    counts: Counter[str] = Counter()
    listed: list[Problem] = []
    for problems in (_file_problems(run), _part_problems(run, rules, threads, progress)):
        for problem in problems:
            counts[problem.kind] += 1
            if len(listed) < max_listed:
                listed.append(problem)
    return listed, _summary(run, counts, len(listed))


def _summary(run: RunFolder, counts: Counter[str], listed: int) -> str:
    if not counts:
        verified = f"Verified {run.games:,} games: each is there once"
        if run.has_moves:
            return f"{verified}, and replays by the rules to its recorded scores."
        return f"{verified} and undamaged; without moves they cannot be replayed."
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    summary = f"{run.path} has problems: {kinds}"
    if counts.total() > listed:
        summary += f" (the first {listed:,} are listed)"
    if counts["missing"] or counts["damaged"]:
        summary += f"; {run.repair_advice()}"
    return summary


def _file_problems(run: RunFolder) -> Iterator[Problem]:
    """Check that the folder holds the files that it should, and no others."""
    for variant, deals in run.missing():
        ids = run.manifest.variants[variant].game_ids(deals)
        detail = (
            f"games {ids[0]} to {ids[-1]}: deals {deals[0]} to {deals[-1]} of variant {variant}"
        )
        yield Problem("missing", None, ids[0], detail)
    expected = {part.span.file_name for part in run.parts} | {EMPTY.file_name}
    for table in run.manifest.tables:
        for name in sorted(set(listing(run.path / table)[1]) - expected):
            if name.endswith(".parquet") and not _may_be_new(run, path := run.path / table / name):
                yield _unexpected_file_problem(run, path)
        empty = run.path / table / EMPTY.file_name
        if empty.is_file() and not is_intact(run.manifest.seed, EMPTY, empty.read_bytes()):
            yield Problem("damaged", f"{table}/{empty.name}", None, "its checksum does not match")
    yield from _variants_problems(run)
    for name in sorted({name for entry in run.manifest.variants for name in entry.fits.values()}):
        try:
            load_fit(run.path, name)
        except BadInputError as error:
            yield Problem("damaged", WEIGHTS, None, str(error))
    for folder, what in ((BOTS, "bot"), (RULES, "house rule")):
        try:
            restore_sources(run.path / folder, what)
        except BadInputError as error:
            yield Problem("damaged", folder, None, str(error))


def _may_be_new(run: RunFolder, path: Location) -> bool:
    """Whether this may be a part that a running command has written since the run was opened."""
    span = Span.named(path.name)
    if span is None or run.manifest.status != "running":
        return False
    return any(
        gap.variant == span.variant and span.deals.start in gap.deals for gap in run.missing()
    )


def _unexpected_file_problem(run: RunFolder, path: Location) -> Problem:
    """Describe a file that is none of the run's parts, but that a plain scan would read."""
    name = f"{path.parent.name}/{path.name}"
    try:
        ids = pl.read_parquet(local_file(path), columns=["game_id"], glob=False)[
            "game_id"
        ].drop_nulls()
        ids = ids.cast(pl.Int64).unique().sort()
    except UNREADABLE:
        return Problem("stray", name, None, "it is no part of the run, and breaks a plain scan")
    variants = set(ids // IDS_PER_VARIANT)
    for part in (part for part in run.parts if part.variant in variants):
        held = run.manifest.variants[part.variant].game_ids(part.deals)
        if doubled := ids.filter(ids.is_between(held[0], held[-1])).to_list():
            detail = f"games {doubled[0]} to {doubled[-1]} are also in {part.span.file_name}"
            return Problem("doubled", name, doubled[0], detail)
    return Problem("stray", name, None, "it is no part of the run, but a plain scan reads it")


def _variants_problems(run: RunFolder) -> Iterator[Problem]:
    try:
        stored = pl.read_parquet((run.path / VARIANTS).read_bytes())
    except FileNotFoundError:
        yield Problem("missing", VARIANTS, None, "there is no such file")
    except UNREADABLE:
        yield Problem("damaged", VARIANTS, None, "it cannot be read")
    else:
        # A run without the house columns may lack these two rules as well.
        optional = [] if run.manifest.house_columns else ["turn_order", "house_rules"]
        # Older runs lack some columns, and a label's words change between releases.
        optional += ["label", *(() if "label" in stored.columns else DERIVED)]
        variants = run.manifest.variants
        expected = variants_table(variants, [""] * len(variants), run.manifest.house_rules)
        optional += [c for c in expected.columns if c.startswith("deck.") and c not in stored]
        if not stored.drop(optional, strict=False).equals(expected.drop(optional)):
            yield Problem("wrong", VARIANTS, None, "it differs from the variants in run.json")


def _part_problems(
    run: RunFolder, rules: Sequence[Rules], threads: int, progress: Progress
) -> Iterator[Problem]:
    """Check the rows of every part. `rules` has those of each variant."""
    if run.has_moves and run.parts:
        from simulator.engine.kit.replays import replay_batch

        notice = "Compiling the replay for this machine. It happens once."
        replay_batch.load(lambda: progress.say(notice))

    def check(part: Part) -> list[Problem]:
        return _PartCheck(run.manifest, rules[part.variant], part).run()

    done, total = 0, run.games
    with progress.games() as on_progress:
        on_progress(done, total)
        # Reading Parquet and replaying both release the GIL.
        for part, problems in zip(run.parts, map_ahead(check, run.parts, threads), strict=True):
            yield from problems
            done += run.manifest.games_in([part.span])
            on_progress(done, total)


class _PartCheck:
    """Rebuilds a part's rows from the schedule and a replay, and compares them with the files.

    A game is reported for the first check that it fails, and is left out of the later ones. Games
    are referred to by their index in the part.
    """

    def __init__(self, manifest: Manifest, rules: Rules, part: Part) -> None:
        self._manifest, self._rules, self._part = manifest, rules, part
        entry = manifest.variants[part.variant]
        self._ids = entry.game_ids(part.deals)
        self._games = variant_schedule(manifest, entry).games(rules, entry, self._ids)
        self._passing = np.ones(len(self._ids), np.bool_)
        self._problems: list[Problem] = []

    def run(self) -> list[Problem]:
        scores = self._read("scores", self._part.scores)
        moves = self._read("moves", self._part.moves) if "moves" in self._manifest.tables else None
        if scores is None:
            return self._problems
        players, turns = self._rules.players, self._rules.turns
        scores = self._check_rows("scores", scores, "seat", players, required=players)
        self._compare("scores", scores, scheduled_rows(self._games))
        self._check_results(self._passing_rows(scores))
        if moves is not None:
            required = np.zeros(len(self._ids), np.int64)  # a forfeited game can end on any turn
            if not self._rules.rules_with("game_over"):  # which the replay alone can judge
                required[self._game_of(scores)[scores["end"] == ENDS.index("played")]] = turns
            moves = self._check_rows("moves", moves, "turn", turns, required)
            self._check_replay(self._passing_rows(scores), moves)
        return self._problems

    def _read(self, table: str, path: Location | None) -> Rows | None:
        if path is None:
            self._report("missing", table, self._ids[0], "these games' scores have no moves")
            return None
        absent = self._manifest.absent_columns(table)
        unread = NOT_IMPORTED if self._manifest.is_import else absent
        try:
            content = path.read_bytes()
            stored = read_table(content, [name for name in TABLES[table] if name not in unread])
            rows = decode_rows(stored, self._rules.hand_size, self._games.words)
        except ARROW_ERRORS:
            self._report("damaged", table, self._ids[0], "it cannot be read")
            return None
        if not is_intact(self._manifest.seed, self._part.span, content):
            self._report("damaged", table, self._ids[0], "its checksum does not match")
        for name in set(absent) & set(HOUSE_COLUMNS):  # 0, or null after a forfeit
            rows[name] = np.where(rows["score"] == COLUMNS["score"].null, rows["score"], 0)
        if "gained" in absent:
            rows["gained"] = np.zeros_like(rows["turn"])
        return rows

    def _check_rows(
        self, table: str, rows: Rows, key: str, limit: int, required: Array | int
    ) -> Rows:
        """Return, in order, the rows of the games that have all their rows, with valid values.

        Within a game, the column `key` must count 0, 1, ... for `required` to `limit` rows.
        """
        count = len(self._ids)
        if not _is_full_and_sorted(rows["game_id"], rows[key], self._games.id_array, limit):
            games = self._game_of(rows)
            is_ours = (games >= 0) & (games < count)
            if len(stray_ids := rows["game_id"][~is_ours]):
                first = None if is_invalid(stray_ids)[0] else int(stray_ids[0])
                self._report("stray", table, first, "this game belongs to another part")
            in_range = (rows[key] >= 0) & (rows[key] < limit)
            self._fail("wrong", table, games[is_ours & ~in_range], f"no such {key}")
            rows = _select(rows, is_ours & in_range)
            slots = self._game_of(rows) * limit + rows[key]
            rows = _select(rows, slots.argsort(kind="stable"))
            # A grid with a cell for each game and key, which counts the rows that have them.
            grid = np.bincount(slots, minlength=count * limit).reshape(count, limit)
            self._fail(
                "doubled", table, np.flatnonzero(grid.max(axis=1) > 1), f"a {key} has two rows"
            )
            due = np.arange(limit) < np.maximum(grid.sum(axis=1), required)[:, None]
            gaps = (due & (grid == 0)).any(axis=1)
            self._fail("missing", table, np.flatnonzero(gaps), f"a {key} has no row")
        for name, values in rows.items():
            if name not in ("game_id", key) and (invalid := is_invalid(values)).any():
                games = self._game_of(rows)[invalid]
                self._fail("wrong", table, games, f"{name} has no valid value")
        return self._passing_rows(rows)

    def _check_results(self, scores: Rows) -> None:
        """Check what can be checked without moves: the best scores share a result of 1."""
        result, score = (scores[n].reshape(-1, self._rules.players) for n in ("result", "score"))
        sums_to_one = np.abs(result[:, : self._rules.sides].sum(axis=1) - 1) < 1e-9
        only_best_win = ((result == 0) | (score == score.max(axis=1, keepdims=True))).all(axis=1)
        games = self._game_of(scores)[:: self._rules.players][~(sums_to_one & only_best_win)]
        self._fail("wrong", "scores", games, "the results do not follow from the scores")

    def _check_replay(self, scores: Rows, moves: Rows) -> None:
        from simulator.game.replays import replay_games  # a run of scores only needs no engine

        games = np.flatnonzero(self._passing)
        ids = self._ids.start + games
        turns = np.diff(moves["game_id"].searchsorted(ids), append=len(moves["game_id"]))
        recorded = played_from_rows(turns, scores, moves)
        try:
            replayed = replay_games(
                self._rules, self._manifest.seed, self._games.deals[games], recorded
            )
        except HouseRuleError as error:
            raise error.in_game(int(ids[error.game or 0])) from None
        for fault in replayed.faults:
            self._fail(
                "illegal", "moves", games[[fault.game]], f"turn {fault.turn}: {fault.detail}"
            )
        other_length = games[replayed.turns != turns]
        self._fail("wrong", "moves", other_length, "the replay has another number of turns")
        self._compare("moves", moves, move_rows(self._part.variant, ids, replayed))
        replayed_scores = {"game_id": scores["game_id"]} | seat_rows(self._rules, replayed)
        self._compare("scores", scores, replayed_scores)

    def _compare(self, table: str, stored: Rows, expected: Rows) -> None:
        """Fail each game with a value that is not the expected one. Both have the same games."""
        stored, expected = self._passing_rows(stored), self._passing_rows(expected)
        for name in expected:
            if (
                name == "game_id"
                or name not in stored
                or np.array_equal(stored[name], expected[name])
            ):
                continue
            games, differs = self._game_of(stored), stored[name] != expected[name]
            cells = np.argwhere(differs)  # with two indices for `start_hand`, and else one
            cells = cells[self._passing[games[cells[:, 0]]]]
            if len(cells):
                found, wanted = (
                    self._as_text(name, rows[name][tuple(cells[0])]) for rows in (stored, expected)
                )
                detail = f"{name} is {found}, and should be {wanted}"
                self._fail("wrong", table, games[cells[:, 0]], detail)

    def _as_text(self, name: str, value: np.generic) -> str:
        if value == COLUMNS[name].null:
            return "null"
        words = self._games.words.get(name, COLUMNS[name].words)
        return words[int(value)] if words else str(value)

    def _fail(self, kind: Kind, table: str, games: Array, detail: str) -> None:
        """Report as one problem those of these games that have not failed already."""
        games = np.unique(games[self._passing[games]])
        if len(games) > 1:
            detail += f" (and in {len(games) - 1:,} more of its games)"
        if len(games):
            self._passing[games] = False
            self._report(kind, table, self._ids[games[0]], detail)

    def _report(self, kind: Kind, table: str, game_id: int | None, detail: str) -> None:
        file = f"{table}/{self._part.span.file_name}"
        self._problems.append(Problem(kind, file, game_id, detail))

    def _game_of(self, rows: Rows) -> Array:
        return rows["game_id"] - self._ids.start

    def _passing_rows(self, rows: Rows) -> Rows:
        return rows if self._passing.all() else _select(rows, self._passing[self._game_of(rows)])


def _is_full_and_sorted(game_ids: Array, keys: Array, ids: Array, limit: int) -> bool:
    """Whether each of these games has `limit` rows, in order. That is usual, and quick to tell."""
    return (
        len(game_ids) == len(ids) * limit
        and bool((game_ids.reshape(-1, limit) == ids[:, None]).all())
        and bool((keys.reshape(-1, limit) == np.arange(limit, dtype=keys.dtype)).all())
    )


def _select(rows: Rows, chosen: Array) -> Rows:
    return {name: values[chosen] for name, values in rows.items()}
