"""`sql` against DuckDB, which is given the same tables with wide integers."""

import random

import duckdb
import polars as pl
import polars.selectors as cs
import pytest

import simulator
from simulator.analysis import runs
from simulator.analysis.query import TABLES
from tests.stored.test_format_1 import FIXTURE
from tests.tournament.commands import refused, schokoly

OF_ROWS = """
    {a} * 1000; {a} * 100000 * {b}; {a} - {b} - 40000; -{a}; -({a} + {b}); {a} / 7; {a} / 3.0;
    {a} * 1.0 / 7; {a} % 7; ABS({a} - 3); POW({a}, 3); GREATEST({a}, {b}) * 70000;
    CASE WHEN {p} THEN 2000000000 ELSE -1 END * 3; ({p})::INT - ({q})::INT; COALESCE({a}, -1) - 1
"""
OF_GROUPS = """
    SUM({p}) - SUM({q}); -SUM({p}); SUM({p}) * 2000000000; SUM(DISTINCT {p}) - 5; AVG({e});
    SUM({p}) FILTER (WHERE {q}) - 900; COUNT({a}) - COUNT(*) - 1; COUNT(DISTINCT {a}) - 900;
    SUM({e}); MAX({e}); MIN({e}) - MAX({e}); SUM(CASE WHEN {p} THEN 2000000000 ELSE 0 END);
    100.0 * SUM({p}) / COUNT(*); SUM(({p})::INT * 2000000000); MEDIAN({a} * 3); STDDEV({a} * 2)
"""
SHAPES = [
    "SELECT {g} AS v FROM {t}",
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
        wide = (f'"{c}"::HUGEINT AS "{c}"' for c in table.select(cs.integer()).columns)
        connection.sql(f"CREATE TABLE {name} AS SELECT * REPLACE ({', '.join(wide)}) FROM given")
    return connection


def queries(rng, table, schema):
    numbers = [f'"{name}"' for name, kind in schema.items() if kind.is_numeric()]
    flags = [f'"{name}"' for name, kind in schema.items() if kind == pl.Boolean]
    for column in (numbers + flags) * 5:
        parts = {name: rng.choice(numbers) for name in "ab"} | {"t": table}
        parts |= {name: rng.choice([*flags, f"{parts['a']} > 1"]) for name in "pq"}
        parts["a" if column in numbers else "p"] = column
        for name, forms in (("e", OF_ROWS), ("g", OF_GROUPS)):
            parts[name] = rng.choice(forms.split(";")).strip().format(**parts)
        yield rng.choices(SHAPES, [4, 4, 2, 1, 1])[0].format(**parts)


def plain(rows):
    return sorted(-1e99 if value is None else float(value) for *_, value in rows)


@pytest.mark.parametrize("table", TABLES)
def test_seeded_queries_over_every_numeric_and_boolean_column(run, oracle, table):
    for query in queries(random.Random(table), table, getattr(run, table).collect_schema()):
        # DuckDB would keep a literal to 32 bits, and refuse what overflows them.
        expected = oracle.sql(query.replace("2000000000", "2000000000::HUGEINT")).fetchall()
        assert plain(run.sql(query).rows()) == pytest.approx(plain(expected), rel=1e-9, abs=1e-5), (
            query
        )


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        (
            "SELECT SUM(seat = 9) - SUM(seat = 0 AND game_id < 2), "
            "MAX(2 * seat * 1000 * 1000) AS n FROM scores",
            (-2, 4_000_000),
        ),
        ("SELECT MAX(game_id * game_id) FROM games WHERE game_id = 10000000000", (10**20,)),
        ("SELECT MIN(stacked + waived - 2), MIN(-(stacked + waived)) AS n FROM moves", (-2, -1)),
        (
            "SELECT 'a*b' || '/' AS \"x-y\", 1e-1 /* 2 * 3 */ AS n, -7 // 2 AS m -- it's",
            ("a*b/", 0.1, -3),
        ),
        ("SELECT name + '!' FROM (SELECT DISTINCT * FROM variants) AS v LIMIT 1 OFFSET 9", None),
        ("SELECT v.* EXCLUDE (name) FROM variants v WHERE variant BETWEEN -2 AND -1", None),
    ],
)
def test_by_hand(run, query, answer):
    assert run.sql(query).rows() == [answer] * bool(answer)


def test_columns_keep_their_names_and_the_frames_their_types(run):
    assert run.sql("SELECT SUM(score * 2), MAX(seat - 1) FROM scores").columns == ["score", "seat"]
    assert run.scores.collect_schema()["score"] == run.moves.collect_schema()["side"] == pl.Int16


def test_more_rows_than_polars_counts_are_refused_with_the_remedy(run, monkeypatch):
    monkeypatch.setattr(runs, "_MAX_ROWS", run.moves.select(pl.len()).collect().item() - 1)
    refused(schokoly("sql", FIXTURE, "SELECT COUNT(*) FROM moves"), "polars[rt64]")
    with pytest.raises(simulator.BadInputError, match="rt64"):
        run.moves.collect()
    assert schokoly("sql", FIXTURE, "SELECT COUNT(*) AS moves FROM games").status == 0
    assert len(run.balance("stacks"))  # which reads a few parts at a time
