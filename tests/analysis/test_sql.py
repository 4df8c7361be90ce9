"""`sql`, which streams the tables into DuckDB, against DuckDB with the whole tables in memory."""

import json
import random
import shutil

import duckdb
import polars as pl
import polars.selectors as cs
import pytest

import simulator
from simulator.analysis import runs
from tests.commands import schokoly
from tests.stored.test_format_1 import FIXTURE

TABLES = ("scores", "moves", "games", "variants")
OF_ROWS = """
    {a} * 1000; {a}::HUGEINT * 100000 * {b}; {a} - {b} - 40000; -{a}; -({a} + {b}); {a} / 7;
    {a} / 3.0; {a} * 1.0 / 7; {a} % 7; ABS({a} - 3); POW({a}, 3); GREATEST({a}, {b}) * 70000;
    CASE WHEN {p} THEN 2000000000::BIGINT ELSE -1 END * 3; ({p})::INT - ({q})::INT;
    COALESCE({a}, -1) - 1
"""
OF_GROUPS = """
    SUM({p}) - SUM({q}); -SUM({p}); SUM({p}) * 2000000000; SUM(DISTINCT {p}) - 5; AVG({e});
    SUM({p}) FILTER (WHERE {q}) - 900; COUNT({a}) - COUNT(*) - 1; COUNT(DISTINCT {a}) - 900;
    SUM({e}); MAX({e}); MIN({e}) - MAX({e}); SUM(CASE WHEN {p} THEN 2000000000 ELSE 0 END);
    100.0 * SUM({p}) / COUNT(*); SUM(({p})::BIGINT * 2000000000); MEDIAN({a} * 3); STDDEV({a} * 2)
"""
SHAPES = [
    "SELECT {g} AS v FROM {t}",
    "SELECT {g} AS v FROM {t} WHERE {a} > 1 AND {b} IS NOT NULL",
    "SELECT variant, {g} AS v FROM {t} GROUP BY variant",
    "SELECT {e} AS v FROM {t} WHERE {e} < 50000",
    "SELECT n - 900 AS v FROM (SELECT SUM({p}) AS n FROM {t} GROUP BY variant) AS sums",
    "SELECT SUM({p}) OVER (PARTITION BY variant) - 900 AS v FROM {t}",
]


@pytest.fixture(scope="module")
def run():
    return simulator.open_run(FIXTURE)


@pytest.fixture(scope="module")
def oracle(run):
    connection = duckdb.connect()
    for name in TABLES:
        table = getattr(run, name).collect()
        connection.register("given", table.to_arrow())
        wide = (f'"{c}"::BIGINT AS "{c}"' for c in table.select(cs.integer()).columns)
        connection.sql(f"CREATE TABLE {name} AS SELECT * REPLACE ({', '.join(wide)}) FROM given")
    return connection


def queries(rng, table, schema):
    numbers = [f'"{name}"' for name, kind in schema.items() if kind.is_numeric()]
    flags = [f'"{name}"' for name, kind in schema.items() if kind == pl.Boolean]
    for column in numbers + flags:
        parts = {name: rng.choice(numbers) for name in "ab"} | {"t": table}
        parts |= {name: rng.choice([*flags, f"{parts['a']} > 1"]) for name in "pq"}
        parts["a" if column in numbers else "p"] = column
        for name, forms in (("e", OF_ROWS), ("g", OF_GROUPS)):
            parts[name] = rng.choice(forms.split(";")).strip().format(**parts)
        yield rng.choices(SHAPES, [2, 4, 4, 2, 1, 1])[0].format(**parts)


def plain(rows):
    return sorted(-1e99 if value is None else float(value) for *_, value in rows)


@pytest.mark.parametrize("table", TABLES)
def test_seeded_queries_over_every_numeric_and_boolean_column(run, oracle, table):
    for query in queries(random.Random(table), table, getattr(run, table).collect_schema()):
        expected = pytest.approx(plain(oracle.sql(query).fetchall()), rel=1e-9, abs=1e-5)
        assert plain(run.sql(query).rows()) == expected, query


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        (
            "SELECT SUM(seat = 9) - SUM(seat = 0 AND game_id < 2), "
            "MAX(2 * seat * 1000 * 1000) AS n FROM scores",
            (-2, 4_000_000),
        ),
        ("SELECT MAX(game_id * game_id) FROM games WHERE game_id = 10000000000", (10**20,)),
        ("SELECT MIN(stacked + waived - 2), MIN(-(stacked + waived)) FROM moves", (-2, -1)),
        ("SELECT 1.5 * AVG(seat = 0), AVG(seat < 9) FROM scores WHERE seat < 2", (0.75, 1)),
        ("SELECT 100 * n + (n > 0) FROM (SELECT 0.125 AS n)", (13.5,)),
        ("SELECT 1 // 0, 1 % 0", (None, None)),
        ("SELECT AVG(house_points / house_points > 1) FROM scores", (1,)),
        ("SELECT 1.5::DOUBLE % 0 > 1, POW(-1, 0.5) > 1, 1 / 0 > 1", (True, True, True)),
        ("SELECT 12 / 10 <= 1.2, 49 / 49 = 1 FROM scores LIMIT 1", (True, True)),
        (
            "SELECT 'a*b' || '/' AS \"x-y\", 1e-1 /* 2 * 3 */ AS n, -7 // 2 AS m -- it's",
            ("a*b/", 0.1, -3),
        ),
        ("SELECT name || '!' FROM (SELECT DISTINCT * FROM variants) AS v LIMIT 1 OFFSET 9", None),
        ("SELECT v.* EXCLUDE (name) FROM variants v WHERE variant BETWEEN -2 AND -1", None),
    ],
)
def test_answers_worked_out_by_hand(run, query, answer):
    assert run.sql(query).rows() == ([answer] if answer else [])


def test_a_metric_divides_as_a_query_does(run):
    for condition in ("score / 10 <= 1.2", "score / 49 = 1"):
        table = run.balance({"share": {"scores": condition}}).filter(variant=0)
        query = f"SELECT lineup, AVG({condition}) FROM scores WHERE variant = 0 GROUP BY 1"
        shares = dict(table.select("lineup", "value").rows())
        assert shares == pytest.approx(dict(run.sql(query).rows()))


def test_columns_get_unique_names_and_plain_numbers():
    query = "SELECT SUM(seat = 9), 1.5 AS x, 2 AS x FROM scores"
    [row] = json.loads(schokoly("sql", FIXTURE, query, "--format", "json").out)
    assert list(row.values()) == [0, 1.5, 2]


def test_every_frame_has_64_bit_integers_though_the_files_are_narrow(run):
    frames = [getattr(run, name) for name in (*TABLES, "origins")]
    for frame in (*frames, run.leaderboard(), run.balance("seat_gap")):
        assert set(frame.select(cs.integer()).collect_schema().dtypes()) == {pl.Int64}
    stored = pl.read_parquet(FIXTURE / "scores")["score"]
    largest = run.scores.select((pl.col("score") * 1000).max()).collect().item()
    assert stored.dtype == pl.Int16 and largest == 1000 * stored.max() > 2**15


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM read_csv('other.csv')",
        "SELECT * FROM 'other.csv'",
        "COPY scores TO 'written.csv'",
        "ATTACH 'written.db'",
        "SET enable_external_access = true",
    ],
)
def test_a_query_touches_no_file(run, tmp_path, monkeypatch, query):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.csv").write_text("n\n1\n")
    with pytest.raises(simulator.BadInputError, match=r"disabled|locked|unknown table"):
        run.sql(query)
    assert [path.name for path in tmp_path.iterdir()] == ["other.csv"]


def test_duckdb_loads_no_extension_by_itself(run):
    names = ("autoinstall_known_extensions", "autoload_known_extensions")
    query = "SELECT " + ", ".join(f"current_setting('{name}')" for name in names)
    assert run.sql(query).rows() == [(False, False)]


def test_a_table_is_read_in_pieces_and_only_as_far_as_needed(run, monkeypatch):
    read, collect = [], pl.LazyFrame.collect
    monkeypatch.setattr(pl.LazyFrame, "collect", lambda df: read.append(collect(df)) or read[-1])
    monkeypatch.setattr(runs, "_GAMES_PER_MOVES_PIECE", 1)
    assert run.sql("SELECT COUNT(face) FROM moves WHERE game_id = 1").item() == 48
    columns = [frame.columns for frame in read if len(frame)]
    assert columns == [["game_id"], ["face"]]
    read.clear()
    assert run.sql("SELECT COUNT(face) FROM moves WHERE seat = 2").item() == 6 * 16
    columns = [frame.columns for frame in read if len(frame)]
    assert columns == [["seat"], ["seat"], ["face"], ["seat"]]


@pytest.mark.parametrize("table", ["scores", "moves", "games"])
def test_no_game_is_skipped_by_its_id_in_runs_that_are_read_together(table, monkeypatch):
    monkeypatch.setattr(runs, "_GAMES_PER_MOVES_PIECE", 1)
    both = simulator.open_run(FIXTURE.with_name("sweep"), FIXTURE)
    ids = getattr(both, table).collect()["game_id"]
    for game_id in ids.unique().sort().gather_every(5):
        for sign, wanted in {"=": ids == game_id, ">=": ids >= game_id, "<": ids < game_id}.items():
            query = f"SELECT COUNT(*) FROM {table} WHERE game_id {sign} {game_id}"
            assert both.sql(query).item() == wanted.sum(), query


def test_more_rows_than_polars_counts_are_refused_with_the_remedy(run, monkeypatch):
    monkeypatch.setattr(runs, "_MAX_ROWS", run.moves.select(pl.len()).collect().item() - 1)
    with pytest.raises(simulator.BadInputError, match=r"polars\[rt64\]"):
        run.moves.collect()
    # These read a few parts at a time.
    assert schokoly("sql", FIXTURE, "SELECT COUNT(*) FROM moves").status == 0
    assert len(run.balance("stacks"))


def test_a_query_does_not_check_a_table_that_it_only_names_a_column_after(tmp_path, monkeypatch):
    path = shutil.copytree(FIXTURE, tmp_path / "run")
    next(path.glob("moves/*.parquet")).write_bytes(b"damaged")
    monkeypatch.setattr(runs, "_FEW_GAMES", 0)
    assert schokoly("sql", path, "SELECT COUNT(*) AS moves FROM games").status == 0
