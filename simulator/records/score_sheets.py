"""Reads the final scores of people's games from a CSV file, as it is kept in a spreadsheet.

A sheet has a row for each player and game, or a row for each game with a column for each seat.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from simulator.errors import BadInputError
from simulator.files import CsvRow, csv_readings
from simulator.game.rules import Rules
from simulator.words import counted, listed

_ADVICE = (
    "it needs the columns Game, Seat and Score, or else Seat 1, Seat 2 and so on, "
    "with the seats in order of play"
)
#: The records hold a score in 16 bits.
_MAX_SCORE = 30_000

# What headings say. "Place" and "position" are not seats, since they may be the finishing order.
_NUMBER_SIGN = r"( ?(#|no|nr|number|nummer|id))?"
_GAME = (rf"(game|match|playtest|test|spiel|partie){_NUMBER_SIGN}", r"#|no|nr|id|round|runde")
_SEAT = (rf"(seat|sitz|sitzplatz){_NUMBER_SIGN}|((turn|play) )?order( of play)?|reihenfolge",)
_POINTS = r"scores?|points|pts|punkte|punktzahl"
_SCORE = (
    rf"(final|total) ({_POINTS})|total|gesamt|endstand",
    _POINTS,
    rf"result|ergebnis|.*\b({_POINTS})",
)
#: The numbers of the games may begin again for each of these.
_OCCASION = r"date|day|session|group|table|datum|tag|gruppe|tisch"
_SEAT_WORDS = r"seat|player|side|team|p|s|sitz|spieler"
_ORDINALS = (
    "first|erste[rs]?|start(ing)?",
    "second|zweite[rs]?",
    "third|dritte[rs]?",
    "fourth|vierte[rs]?",
)
_SUMMARY = r"(grand )?totals?|sum|average|avg|mean|median|summe|gesamt|mittelwert|durchschnitt"


class ScoreSheet(NamedTuple):
    games: list[list[int]]  # each game's scores, by seat
    title: str  # the line above the headings, or ""
    cells: list[list[str]]  # all that it says, however it was saved


class _Score(NamedTuple):
    row: int
    seat: int  # as the sheet counts
    points: int


class _RowError(Exception):
    def __init__(self, row: int, cause: str) -> None:
        super().__init__(f"row {row}: {cause}")


def read_score_sheet(path: Path, rules: Rules) -> ScoreSheet:
    """Read a sheet of games that had these rules. BadInputError names any wrong or unclear row."""
    readings = csv_readings(path, "table of scores", _ADVICE)
    rows = max(readings, key=lambda rows: (any(map(_is_header, rows)), _numbers_in(rows)))
    rows = [row for row in rows if not _is_comment(row)]
    header = next(filter(_is_header, rows), None)
    try:
        if header:
            above, below = rows[: rows.index(header)], rows[rows.index(header) + 1 :]
            games = _read_games(header, [r for r in below if _may_hold_scores(r, header)])
        elif _are_bare_scores(rows, rules.players):
            above, games = [], _by_game(rows, dict(enumerate(rows[0].cells)))
        else:
            raise BadInputError(f"{path} has no headings that say whose score is which; {_ADVICE}")
        if not games:
            raise BadInputError(f"{path} has no game below its headings")
        first_seat = min(1, *(score.seat for game in games for score in game))
        scores = [_checked(game, first_seat, rules) for game in games]
    except _RowError as error:
        raise BadInputError(f"{path}, {error}") from None
    lines = (text for row in above if len(row.cells) == 1 for text in row.cells.values())
    title = next((line for line in lines if not line.startswith("sep=")), "")
    return ScoreSheet(scores, title, [list(row.cells.values()) for row in rows])


def _read_games(header: CsvRow, rows: list[CsvRow]) -> list[list[_Score]]:
    seat = _column(header, _SEAT)
    if seat is not None and (score := _column(header, _SCORE)) is not None:
        return _by_player(header, rows, seat, score)
    columns = _columns_by_seat(header)
    games = _by_game(rows, columns)
    headings = [header.cells[column] for column in columns.values()]
    are_ordinals = all(re.fullmatch("|".join((*_ORDINALS, r"\d\w\w")), _plain(h)) for h in headings)
    never_rise = all(a.points >= b.points for game in games for a, b in pairwise(game))
    if are_ordinals and never_rise and games:
        raise _RowError(header.number, f"{listed(headings)} may be the finishing order; {_ADVICE}")
    return games


def _by_player(header: CsvRow, rows: list[CsvRow], seat: int, score: int) -> list[list[_Score]]:
    """Read a sheet with a row for each player and game."""
    if (game := _column(header, _GAME)) is None:
        raise _RowError(header.number, f"no column says which game a score is of; {_ADVICE}")
    rows = [row for row in rows if seat in row.cells or score in row.cells]
    scores = [_Score(row.number, _seat_in(row, seat), _points_in(row, score)) for row in rows]
    keys = list(_filled_down(rows, [game]))
    if len({(key, each.seat) for key, each in zip(keys, scores, strict=True)}) < len(rows):
        keys = list(_filled_down(rows, [game, *_matching(header, _OCCASION)]))
    games = defaultdict(list)
    for key, each in zip(keys, scores, strict=True):
        games[key].append(each)
    return list(games.values())


def _by_game(rows: list[CsvRow], columns: dict[int, int]) -> list[list[_Score]]:
    """Read a sheet with a row for each game. `columns` has the column of each seat."""
    rows = [row for row in rows if row.cells.keys() & columns.values()]
    games = [
        [
            _Score(row.number, seat, _points_in(row, column))
            for seat, column in columns.items()
            if column in row.cells
        ]
        for row in rows
    ]
    totals: Counter[int] = Counter()
    for score in (score for game in games[:-1] for score in game):
        totals[score.seat] += score.points
    if len(games) > 2 and all(score.points == totals[score.seat] for score in games[-1]):
        raise _RowError(rows[-1].number, "it is the sum of the rows above; write Total beside it")
    return games


def _checked(game: list[_Score], first_seat: int, rules: Rules) -> list[int]:
    """Return a game's scores by seat. Of two partners, one may stand for both."""
    by_seat: dict[int, _Score] = {}
    for score in game:
        row, seat = score.row, score.seat - first_seat
        if seat >= rules.players:
            raise _RowError(
                row,
                f"there is no seat {score.seat}, as the sheet counts from {first_seat} and the "
                f"rules have {rules.players} players; --players sets how many played",
            )
        if seat in by_seat:
            raise _RowError(row, f"row {by_seat[seat].row} has seat {score.seat} of this game too")
        if score.points not in _possible_scores(rules, seat):
            raise _RowError(row, f"a score of {score.points} is impossible under these rules")
        by_seat[seat] = score
    seats = rules.players if len(by_seat) > rules.sides else rules.sides
    if absent := [seat + first_seat for seat in range(seats) if seat not in by_seat]:
        players = counted(rules.players, "player")
        raise _RowError(game[0].row, f"this game of {players} has no score for seat {absent[0]}")
    points = [by_seat[rules.side_of(seat)].points for seat in range(rules.players)]
    for seat, score in by_seat.items():
        if score.points != points[seat]:
            cause = f"partners share one score, and these have {points[seat]} and {score.points}"
            raise _RowError(score.row, cause)
    if rules.tie_break != "none" and points[: rules.sides].count(max(points)) > 1:
        cause = f"with tie_break = {rules.tie_break}, equal scores do not tell who won"
        raise _RowError(game[0].row, cause)
    return points


def _possible_scores(rules: Rules, seat: int) -> range:
    if rules.house_rules:
        return range(-_MAX_SCORE, _MAX_SCORE + 1)
    handicap = rules.handicap[rules.side_of(seat)]
    return range(handicap, handicap + 4 * rules.turns + 1)


def _is_header(row: CsvRow) -> bool:
    has_score = any(_matching(row, pattern) for pattern in _SCORE)
    by_seat = sum(_seat_named(text) is not None for text in row.cells.values())
    by_player = has_score and bool(_matching(row, _SEAT[0]))
    return _numbers_in([row]) == 0 and (
        by_player or by_seat > 1 or len(_matching(row, _POINTS)) > 1
    )


def _are_bare_scores(rows: list[CsvRow], players: int) -> bool:
    """Whether each row is just a score for each seat. A first 0 or 1 may be a game's number."""
    are_numbers = all(_numbers_in([row]) == len(row.cells) == players for row in rows)
    return bool(rows) and are_numbers and _number(next(iter(rows[0].cells.values()))) not in (0, 1)


def _is_comment(row: CsvRow) -> bool:
    first, *others = row.cells.values()
    return not others and first.startswith("#")


def _may_hold_scores(row: CsvRow, header: CsvRow) -> bool:
    """Whether a row is more than the headings again, a total or a line of text."""
    first, *others = row.cells.values()
    is_text = not others and _number(first) is None and " " in first
    return not (row.cells == header.cells or is_text or re.fullmatch(_SUMMARY, _plain(first)))


def _column(header: CsvRow, patterns: Sequence[str]) -> int | None:
    """Return the one column whose heading fits the first pattern that any heading fits."""
    columns = next(filter(None, (_matching(header, pattern) for pattern in patterns)), [])
    if len(columns) > 1:
        headings = listed(repr(header.cells[column]) for column in columns)
        raise _RowError(header.number, f"{headings} could each be meant; rename all but one")
    return columns[0] if columns else None


def _columns_by_seat(header: CsvRow) -> dict[int, int]:
    """Find the column of each seat's score. A seat may also have one for its player's name."""
    named = {c: seat for c, text in header.cells.items() if (seat := _seat_named(text)) is not None}
    scored = {c: seat for c, seat in named.items() if re.search(_POINTS, _plain(header.cells[c]))}
    if not scored and len(alike := _matching(header, _POINTS)) > 1:
        return dict(enumerate(alike, 1))
    columns: dict[int, int] = {}
    for column, seat in (scored or named).items():
        if columns.setdefault(seat, column) != column:
            headings = f"{header.cells[columns[seat]]!r} and {header.cells[column]!r}"
            raise _RowError(header.number, f"{headings} are the same seat; rename one")
    return columns


def _matching(row: CsvRow, pattern: str) -> list[int]:
    return [column for column, text in row.cells.items() if re.fullmatch(pattern, _plain(text))]


def _filled_down(rows: list[CsvRow], columns: list[int]) -> Iterator[tuple[str, ...]]:
    """Yield each row's cells in these columns. An empty cell repeats the one above it."""
    cells = dict.fromkeys(columns, "")
    for row in rows:
        cells |= {column: _plain(row.cells[column]) for column in columns if column in row.cells}
        yield tuple(cells.values())


def _seat_in(row: CsvRow, column: int) -> int:
    text = row.cells.get(column, "")
    seat = _number(text) if _number(text) is not None else _seat_named(text)
    if seat is None or seat < 0:
        cause = f"{text!r} is not a seat's number" if text else "it has a score and no seat"
        raise _RowError(row.number, cause)
    return seat


def _points_in(row: CsvRow, column: int) -> int:
    if (points := _number(text := row.cells.get(column, ""))) is None:
        cause = f"the score {text!r} is not a whole number" if text else "it has no score"
        raise _RowError(row.number, cause)
    return points


def _seat_named(text: str) -> int | None:
    """Read the seat in a text such as `Seat 1`, `score_0`, `2nd` or `first player's points`."""
    words = re.sub(r"(?<=[a-z])(?=\d)", " ", _plain(text)).split()
    rest = " ".join(w for w in words if not re.fullmatch(f"{_SEAT_WORDS}|{_POINTS}|final|of", w))
    if found := re.fullmatch(r"(\d)(st|nd|rd|th)?", rest):
        return int(found[1])
    return next((seat for seat, name in enumerate(_ORDINALS, 1) if re.fullmatch(name, rest)), None)


def _plain(text: str) -> str:
    """Write a heading as lower-case words, without punctuation or a closing remark in brackets."""
    text = re.sub(r"(?<=\w) *[(\[][^\d]*[)\]]$", "", unicodedata.normalize("NFKC", text))
    return " ".join(re.findall(r"[^\W_]+|#", text.casefold()))


def _number(text: str) -> int | None:
    """Read a whole number. A spreadsheet may write 31 as `'31`, `31,00` or `31 pts`."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    found = re.fullmatch(rf"'?([+-]?\d{{1,9}})([.,]0?0)?( ?({_POINTS}))?", text, re.IGNORECASE)
    return int(found[1]) if found else None


def _numbers_in(rows: list[CsvRow]) -> int:
    return sum(_number(text) is not None for row in rows for text in row.cells.values())
