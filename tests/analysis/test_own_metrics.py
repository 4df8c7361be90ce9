import numpy as np
import polars as pl
import pytest

import simulator
from simulator import BadInputError
from simulator.api import Rules
from tests.analysis.made_up import write_run
from tests.analysis.printed import csv_rows
from tests.analysis.test_metrics import made_up
from tests.commands import refused, schokoly

STORED = {"close": "margin <= 3", "games": {"moves": "stacked AND turn >= 36"}}
MARGIN = pl.col("margin")
FIGURES = ["value", "low", "high", "difference", "difference_low", "difference_high", "p_value"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    variants = (made_up(rules) for rules in (Rules(), Rules(unplayed_tiles=2)))
    path = write_run(tmp_path_factory.mktemp("own"), *variants, part_deals=15, metrics=STORED)
    return simulator.open_run(path)


@pytest.fixture(scope="module")
def no_games(tmp_path_factory):
    path = write_run(tmp_path_factory.mktemp("empty"), made_up(Rules()))
    for part in path.glob("*/*.parquet"):
        part.unlink()
    return simulator.open_run(path)


@pytest.mark.parametrize(
    ("built_in", "definition"),
    [
        ("draw_rate", "winner IS NULL"),
        ("mean_margin", pl.col("margin")),
        ("mean_margin", {"games": "margin * 100000 / 100000"}),
        ("mean_margin", "MARGIN + 0 * game_id -- a comment"),
        ("mean_margin", "margin * 4611686018427387904 // 4611686018427387904"),
        ("mean_margin", pl.sum_horizontal(pl.col("^marg.*$"))),
        ("mean_margin", "(margin > 0) * margin"),
        ("stacks", {"moves": "stacked"}),
        ("stacks", {"moves": "stacked + waived - waived"}),
        ("stacks", {"moves": "stacked AND bot IN ('a', 'b')"}),
        ("secures", {"moves": pl.col("secured").is_not_null()}),
        ("secures", {"moves": "secured IS NOT NULL"}),
        ("secures", {"moves": "COALESCE(secured, -1) >= 0"}),
        ("secures", {"moves": "1 + 0 * (turn - secured)"}),
        ("secures", {"moves": 1 + 0 * (pl.col("turn") - pl.col("secured"))}),
        # A guard keeps a division of zero by zero from counting.
        ("draw_rate", "margin = 0 OR margin / margin > 1"),
        ("draw_rate", (MARGIN == 0) | (MARGIN / MARGIN > 1)),
        ("draw_rate", ~((MARGIN > 0) & (MARGIN / MARGIN == 1))),
        ("draw_rate", pl.when(MARGIN > 0).then(MARGIN / MARGIN > 1).otherwise(True)),
        ("draw_rate", (MARGIN / MARGIN).is_nan()),
        ("draw_rate", (MARGIN / MARGIN).fill_nan(2) > 1),
    ],
)
def test_a_users_metric_gets_the_figures_of_the_equal_built_in_one(run, built_in, definition):
    own, expected = (
        run.balance(wanted)[FIGURES].to_numpy() for wanted in ({"own": definition}, built_in)
    )
    assert own == pytest.approx(expected, nan_ok=True)
    assert not np.isnan(own[-1]).any()


def test_a_mean_over_the_seats(run):
    table = run.balance({"left": {"scores": "smarties_left"}})
    played = run.scores.drop_nulls("score").filter(variant=0, lineup="a")
    assert table["value"][0] == pytest.approx(played.collect()["smarties_left"].mean())


def test_forfeited_games_count_only_where_it_asks_about_them(run):
    table = run.balance({"gave_up": "forfeited", "lost": "result_1 = 0"}).filter(
        variant=0, lineup="a"
    )
    played = run.games.filter(variant=0, lineup="a", forfeited=False).collect()
    assert table["value"].to_list() == pytest.approx([1 / 40, (played["result_1"] == 0).mean()])


@pytest.mark.parametrize("if_wide", ["CASE WHEN margin > 3 THEN 1 END", "1 // (margin > 3)::INT"])
def test_nulls_are_left_out_with_a_remark(run, if_wide):
    with pytest.warns(UserWarning, match=r"is null in \d+ of the games"):
        table = run.balance({"wide": f"margin * ({if_wide})"})
    wide = run.games.filter(pl.col("margin") > 3, variant=0, lineup="a").collect()
    assert table["value"][0] == pytest.approx(wide["margin"].mean())


@pytest.mark.parametrize(
    "definition",
    [
        "margin / (deal % 2)",
        f"margin * {2**126} % 7 > 0",
        pl.col("margin") * 2**62,
        pl.col("margin") * 2**62 > 0,
        {"scores": pl.col("house_points") / pl.col("house_points") > 1},
        (MARGIN * 0 / 0).is_between(0, 1),
        {"moves": pl.col("stacked") + pl.col("waived") - 1},
    ],
)
def test_what_is_not_finite_or_wraps_gives_no_figure(run, definition):
    with pytest.warns(UserWarning, match="not a finite number"):
        assert run.balance({"odd": definition}).is_empty()


def test_zero_over_zero_is_not_greater_than_one(run):
    with pytest.warns(UserWarning, match="is null in"):
        assert run.balance({"odd": {"scores": "house_points / house_points > 1"}}).is_empty()


@pytest.mark.parametrize(
    "definition",
    [
        {"moves": "secured"},
        {"moves": "stacked + SECURED"},
        {"moves": "secured AND turn > 3"},
        {"moves": "NOT secured"},
        {"moves": "secured = true"},
        {"moves": "secured IS TRUE"},
        {"moves": "1 - CASE WHEN secured THEN 1 ELSE 0 END"},
        {"moves": "trade_with"},
        {"scores": "house_scored"},
        {"moves": pl.col("secured")},
        {"moves": pl.col("stacked") & pl.col("secured").cast(pl.Boolean)},
        {"scores": pl.col("house_forbade").fill_null(0)},
    ],
)
def test_a_column_that_only_sounds_like_a_flag_is_refused_as_one(no_games, definition):
    with pytest.raises(BadInputError, match="neither a flag nor an amount; compare it, as in"):
        no_games.balance({"m": definition})


def test_the_commands_show_stored_ones_and_take_new_ones(run):
    assert STORED.keys() < set(schokoly("balance", run.path).out.split())
    assert STORED.keys() < {row["metric"] for row in csv_rows("balance", run.path)}
    given = ("seat_gap,CLOSE,near=margin IN (0, 1, 2, 3)", "late.moves=stacked AND turn >= 36")
    rows = csv_rows("balance", run.path, *(word for one in given for word in ("--metric", one)))
    values = {row["metric"]: row["value"] for row in rows}
    assert list(values) == ["seat_gap", "close", "near", "late"]
    assert values["close"] == values["near"]
    assert float(values["late"]) == run.balance("games")["value"][-1]
    refused(schokoly("balance", run.path, "--metric", "margin <= 3"), "a name is made of")


def test_a_run_can_be_opened_with_more_metrics_than_it_stores(run):
    knowing = simulator.Run(run.path, metrics={"wide": pl.col("margin") > 3})
    assert {"wide", "close"} < set(knowing.balance()["metric"])
    with pytest.raises(BadInputError, match="did you mean 'close'"):
        run.balance("closer")


@pytest.mark.parametrize(
    ("name", "definition", "cause"),
    [
        ("m", "margn < 3", "did you mean 'margin'"),
        ("Seat-Gap", "margin", "built-in"),
        ("m", "winner", "a number, or true or false"),
        ("m", "margin - AVG(margin)", "no aggregate or window"),
        ("m", "ROW_NUMBER() OVER ()", "no aggregate or window"),
        ("m", pl.col("margin").shift(), "no aggregate or window"),
        ("m", pl.col("^score_.$"), "one column"),
        ("m", "margin IN (VALUES (1))", "no subquery"),
        ("m", {"move": "stacked"}, "did you mean 'moves'"),
        ("m", 3, "one expression"),
        ("m", "margin <", "Parser"),
        ("m", "margin) + (1", "Parser"),
        ("m", "margin, deal", "single expression"),
        ("m", "COLUMNS('score_.')", "one column"),
        ("m", "random()", "nothing random"),
        ("m", "winner + 1", "explicit type casts"),
        ("m", pl.col("margn"), "did you mean 'margin'"),
    ],
)
def test_a_bad_definition_is_refused_without_any_game(no_games, name, definition, cause):
    with pytest.raises(BadInputError, match=f"metric '{name}': .*{cause}"):
        no_games.balance({name: definition})


def test_a_stored_metric_cannot_read_a_file_and_the_run_still_opens(tmp_path):
    (tmp_path / "other.csv").write_text("n\n1\n")
    reading = f"margin IN (SELECT n FROM READ_CSV('{tmp_path / 'other.csv'}'))"
    metrics = {"m": reading, "text": "lineup = 'select'"}
    path = write_run(tmp_path / "run", made_up(Rules()), metrics=metrics)
    refused(schokoly("balance", path, "--metric", "m"), "no subquery and no file")
    shown = schokoly("balance", path)
    assert (shown.status, "text" in shown.out) == (0, True)
    assert "leave out the stored metric 'm'" in shown.err and "no file" in shown.err
    assert schokoly("balance", path, "--metric", "seat_gap").status == 0
