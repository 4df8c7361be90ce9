from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import simulator
from simulator import BadInputError
from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.runs import Runs
from simulator.api import Rules
from tests.analysis.made_up import MadeUp, luce_results, random_moves, round_robin, write_run
from tests.analysis.printed import csv_rows
from tests.analysis.test_balance import variant
from tests.commands import schokoly


def test_deals_are_paired_where_the_seed_is_shared_and_nowhere_else(tmp_path):
    base = variant({"a": 0.5}, 300)
    results = base.results.copy()
    results[:12] = (1, 0)
    other = MadeUp(base.seatings, results, rules=Rules(hand_size=3))
    first = write_run(tmp_path / "first", base)
    swept, same, apart = (
        simulator.open_run(*paths).balance("first_seat_result").row(1, named=True)
        for paths in (
            [write_run(tmp_path / "sweep", base, other)],
            [first, write_run(tmp_path / "same", other)],
            [first, write_run(tmp_path / "apart", other, seed=2)],
        )
    )
    assert same["difference_high"] == swept["difference_high"] < 0.05
    assert (same["variant_name"], same["hand_size"]) == ("same", 3)
    half_width = apart["difference_high"] - apart["difference"]
    assert half_width == pytest.approx(1.96 * (2 * 0.25 / 300) ** 0.5, rel=0.02)


@pytest.fixture(scope="module")
def overlapping(tmp_path_factory):
    """A whole run, and three that between them hold its games, many of them twice."""
    rng, seatings = np.random.default_rng(0), round_robin("abc")
    results = luce_results(rng, np.zeros((12, 2)), 40, luck=0.5)
    whole = MadeUp(seatings, results, repeats=2, moves=random_moves(rng, (40, 12), Rules()))

    def piece(start, stop, games=range(12), repeats=2):
        own = np.ix_(range(start, stop), games)
        moves = {name: values[own] for name, values in whole.moves.items()}
        some = [seatings[game] for game in games[: len(games) // repeats]]
        return MadeUp(some, results[own], repeats=repeats, first_deal=start, moves=moves)

    folder = tmp_path_factory.mktemp("overlapping")
    made = (whole, piece(5, 30, [0, 2], 1), piece(0, 25), piece(15, 40))
    return [write_run(folder / str(n), one, part_deals=11) for n, one in enumerate(made)]


def test_a_game_held_twice_counts_once_in_every_table(overlapping):
    whole, pooled = simulator.open_run(overlapping[0]), simulator.open_run(*overlapping[1:])
    wanted = ["seat_gap", "luck", "stacks", "lead_changes", {"late": {"moves": "stacked"}}]
    assert_frame_equal(pooled.balance(wanted), whole.balance(wanted))
    for name in ("scores", "moves", "games"):
        ours, theirs = (
            getattr(run, name).drop("game_id", "run").collect() for run in (pooled, whole)
        )
        assert_frame_equal(ours, theirs)
    assert pooled.remarks == ["170 games were given twice, and count once."]
    assert csv_rows("sql", *overlapping, "SELECT COUNT(*) AS n FROM games") == [{"n": "480"}]


def test_ids_variants_and_deals_stay_unique_across_runs(tmp_path):
    small, usual = (variant({"a": 0.5}, 12, moves=True, hand_size=size) for size in (2, 4))
    run = simulator.open_run(
        write_run(tmp_path / "one", usual),
        write_run(tmp_path / "two", small, replace(usual, results=1 - usual.results), seed=2),
        write_run(tmp_path / "three", usual, seed=2, identities={"a": "edited"}),
    )
    assert run.variants.select("variant", "name", "hand_size").collect().rows() == [
        (0, "variant 0", 4),
        (1, "two: variant 0", 2),
        (2, "three", 4),
    ]
    games = run.games.collect()
    assert games["game_id"].to_list() == [
        *range(24),
        *(variant * 10**10 + game for variant in (1, 2) for game in range(12)),
    ]
    assert games["deal"].n_unique() == 24
    assert run.origins["game_id_shift"].to_list() == [0, 12 - 10**10, 10**10, 2 * 10**10]
    for game_id in (3, 15, 10**10 + 3):
        game = run.game(game_id)
        assert game.scores == run.scores.filter(game_id=game_id).drop("run").collect().to_dicts()
        moves = run.moves.filter(game_id=game_id).drop("bot", "side", "tile", "run")
        assert game.moves == moves.collect().to_dicts()
    with pytest.raises(BadInputError, match="variant 0 are 0 to 23"):
        run.game(24)


def test_the_default_rules_are_the_base_or_else_the_bases_rules_are_given(tmp_path):
    three, usual, five = (
        write_run(
            tmp_path / str(size), replace(variant({"a": 0.5}, 20, hand_size=size), name="base")
        )
        for size in (3, 4, 5)
    )
    table = simulator.open_run(three, usual, five).balance("first_seat_result")
    assert table["variant_name"].to_list() == ["3", "base", "5"]
    assert table["difference"].is_null().to_list() == [False, True, False]
    shown = schokoly("balance", three, usual, five).err
    assert "differs from variant 1" in shown and "default rules" not in shown
    assert Evidence(Runs.open(three, usual)).base.variant == 1

    remark = "The base, variant 0, does not have the default rules: it has hand_size = 3."
    assert remark in schokoly("balance", three, five).err
    assert remark in schokoly("balance", three, usual, "--base", 0).err


def test_one_run_keeps_its_base_and_several_take_the_default_rules(tmp_path):
    made = [variant({"a": 0.5}, 12, hand_size=size) for size in (3, 4)]
    paths = [write_run(tmp_path / str(n), *made, seed=n) for n in (1, 2)]
    for given, is_base in ((paths[:1], [True, False]), (paths, [False, True])):
        table = simulator.open_run(*given).balance("first_seat_result")
        assert table["difference"].is_null().to_list() == is_base


def test_runs_of_a_few_deals_add_up_to_an_interval(tmp_path):
    paths = [write_run(tmp_path / str(n), variant({"a": 0.5}, 4, n), seed=n) for n in range(3)]
    assert simulator.open_run(*paths[:2]).balance("seat_gap")["low"].is_null().all()
    assert simulator.open_run(*paths).balance("seat_gap")["low"].is_not_null().all()


def test_a_run_of_scores_only_takes_the_moves_metrics_from_its_own_variant_alone(tmp_path):
    paths = (
        write_run(tmp_path / "all", variant({"a": 0.5}, 12, moves=True)),
        write_run(tmp_path / "scores", variant({"a": 0.5}, 12, hand_size=2)),
    )
    assert simulator.open_run(*paths).balance("stacks")["variant"].to_list() == [0]
    assert "some of these runs hold scores only" in schokoly("balance", *paths).err
    more = write_run(tmp_path / "more", variant({"a": 0.5}, 12), seed=2)
    assert simulator.open_run(paths[0], more).balance("stacks").is_empty()


def test_one_bot_under_two_names_in_two_runs_gets_a_remark(tmp_path):
    one = write_run(tmp_path / "1", variant({"a": 0.5}, 12))
    two = write_run(tmp_path / "2", variant({"b": 0.5}, 12), identities={"b": "identity of a"})
    assert schokoly("leaderboard", one, two).err.count("a and b are one bot") == 1


def test_a_variant_that_was_added_later_may_sweep_another_key(tmp_path):
    made = [variant({"a": 0.5}, 12, **rules) for rules in ({"hand_size": 4}, {"stacking": False})]
    table = simulator.open_run(write_run(tmp_path, *made)).balance("seat_gap")
    assert table.select(pl.col("hand_size", "stacking")).rows() == [(4, True), (4, False)]


def test_runs_of_different_releases_are_pooled_and_a_shared_deal_counts_once(tmp_path):
    def played(name, chance, **more):
        return write_run(tmp_path / name, variant({"a": chance}, 12), **more)

    older = played("older", 0.2, manifest={"engine_behaviour": 0})
    same_seed = simulator.open_run(older, played("same", 0.8))
    assert same_seed.remarks == ["12 games were given twice, and count once."]
    assert_frame_equal(same_seed.balance(), simulator.open_run(older).balance())
    other_seed = simulator.open_run(older, played("other", 0.8, seed=2))
    assert other_seed.remarks == []
    assert other_seed.leaderboard().select("variant", "games").rows() == [(0, 24)]
