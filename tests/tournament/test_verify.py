import json
import random
import shutil

import polars as pl
import pytest

from simulator.records.folder import RunFolder
from simulator.records.writer import RunWriter
from simulator.tournament import backlog
from tests.commands import bots, parts, play, schokoly, snapshot

GAME = 7
THAT_GAME = pl.col("game_id") == GAME


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    path = tmp_path_factory.mktemp("whole")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(backlog, "MAX_PART_GAMES", 12)
        play(path, *bots("random", "greedy"), "--players", 3, "--games", 36, "--seed", 1)
    return path


@pytest.fixture
def run(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "a [run]")


def problems_in(run):
    result = schokoly("verify", run, "--format", "json")
    problems = json.loads(result.out)
    assert result.status == (1 if problems else 0), result.err
    return [(row["problem"], row["game_id"], row["detail"]) for row in problems]


def forge(run, table, change):
    """Change the part that holds GAME, under a true checksum: only the rows can give it away."""
    part = next(part for part in RunFolder.open(run).parts if GAME // 6 in part.deals)
    frames = {
        name: pl.read_parquet(getattr(part, name), glob=False) for name in ("scores", "moves")
    }
    frames[table] = change(frames[table])
    with RunWriter.reopen(run) as writer:
        writer.commit_tables(part.span, {name: frame.to_arrow() for name, frame in frames.items()})


def setting(column, value, **where):
    def change(rows):
        chosen = pl.when(THAT_GAME, **where).then(pl.lit(value, rows.schema[column]))
        return rows.with_columns(chosen.otherwise(column).alias(column))

    return change


def test_an_intact_run_passes_and_is_not_changed(run):
    before = snapshot(run)
    (run / "scores" / ".DS_Store").write_text("harmless")
    assert "Verified 36 games" in schokoly("verify", run).out
    assert snapshot(run).items() >= before.items()


@pytest.mark.parametrize(
    ("table", "change", "kind", "phrase"),
    [
        ("moves", setting("x", 90, turn=9), "illegal", "turn 9"),
        ("moves", setting("legal", 9999, turn=9), "wrong", "legal is 9999"),
        ("moves", setting("score_1", None, turn=9), "wrong", "score_1 is null"),
        ("moves", setting("drawn", "DDDD", turn=9), "wrong", "drawn is DDDD"),
        ("moves", setting("face", "oops", turn=9), "wrong", "face has no valid value"),
        ("moves", setting("secured", -1, turn=9), "wrong", "secured has no valid value"),
        ("moves", setting("seat", 256, turn=9), "wrong", "seat has no valid value"),
        ("moves", setting("stacked", None, turn=9), "wrong", "stacked has no valid value"),
        ("moves", setting("turn", None, turn=9), "wrong", "no such turn"),
        ("moves", setting("variant", 1, turn=9), "wrong", "variant is 1, and should be 0"),
        ("moves", lambda rows: rows.remove(THAT_GAME, turn=20), "missing", "turn"),
        ("moves", lambda rows: rows.remove(THAT_GAME, turn=47), "missing", "turn"),
        ("moves", lambda rows: rows.remove(THAT_GAME), "missing", "turn"),
        ("moves", lambda rows: rows.vstack(rows.filter(THAT_GAME, turn=3)), "doubled", "turn"),
        ("scores", setting("largest_area", 99, seat=0), "wrong", "largest_area is 99"),
        ("scores", setting("result", 0.25, seat=1), "wrong", "results"),
        ("scores", setting("bot", "other", seat=1), "wrong", "bot"),
        ("scores", setting("lineup", "greedy v greedy v random"), "wrong", "lineup is greedy v"),
        ("scores", setting("start_hand", ["DDDD"] * 4, seat=1), "wrong", "start_hand is DDDD"),
        ("scores", setting("start_hand", ["DDMM"], seat=1), "wrong", "start_hand"),
        ("scores", setting("start_hand", ["DDMM", None] * 2, seat=1), "wrong", "start_hand"),
        ("scores", lambda rows: rows.remove(THAT_GAME), "missing", "seat"),
        ("scores", lambda rows: rows.vstack(rows.filter(THAT_GAME)), "doubled", "seat"),
    ],
)
def test_a_forged_game_is_named(run, table, change, kind, phrase):
    forge(run, table, change)
    [(found_kind, game_id, detail)] = problems_in(run)
    assert (found_kind, game_id) == (kind, GAME)
    assert phrase in detail


def test_each_forged_game_of_a_part_is_named_once(run):
    def change(rows):
        rows = setting("x", 90, turn=9)(rows)
        return rows.with_columns(pl.col("legal") + (pl.col("game_id") > GAME))

    forge(run, "moves", change)
    illegal, wrong = problems_in(run)
    assert (illegal[:2], wrong[:2]) == (("illegal", GAME), ("wrong", GAME + 1))
    assert "more of its games" in wrong[2]


@pytest.mark.parametrize("table", ["scores", "moves"])
def test_an_absurd_value_in_any_column_is_noticed(whole, tmp_path, table):
    rng = random.Random(1)
    absurd = {pl.String: ["DDDD", "?"], pl.Float64: [float("nan"), -1.0]}
    for column, kind in pl.read_parquet_schema(parts(whole, table)[0]).items():
        if kind.is_integer() or kind in absurd:
            run = shutil.copytree(whole, tmp_path / column)
            value = rng.choice(absurd.get(kind, [-100, 127, 30_000]))
            forge(run, table, setting(column, value, seat=1))
            assert GAME in [game_id for _, game_id, _ in problems_in(run)], (column, value)


@pytest.mark.parametrize("table", ["scores", "moves"])
def test_the_order_of_the_rows_does_not_matter(run, table):
    forge(run, table, lambda rows: rows.sample(fraction=1, shuffle=True, seed=1))
    assert problems_in(run) == []


@pytest.mark.parametrize("table", ["scores", "moves"])
def test_a_part_that_is_garbled_anywhere_is_damaged(run, table):
    rng, path = random.Random(1), parts(run, table)[-1]
    intact = path.read_bytes()
    for at in rng.sample(range(len(intact)), 40):
        path.write_bytes(
            intact[:at] + bytes([intact[at] ^ rng.randrange(1, 256)]) + intact[at + 1 :]
        )
        assert "damaged" in [kind for kind, _, _ in problems_in(run)], at


def test_files_that_are_missing_doubled_damaged_or_stray_are_named(run):
    scores, moves = parts(run, "scores"), parts(run, "moves")
    scores[0].unlink()
    moves[0].unlink()
    shutil.copy(scores[1], run / "scores" / "copy.parquet")
    moves[-2].unlink()
    moves[-1].write_bytes(moves[-1].read_bytes()[:500])
    (run / "moves" / "notes.parquet").write_text("not Parquet")
    (run / "variants.parquet").write_text("not Parquet")
    kinds = [kind for kind, _, _ in problems_in(run)]
    assert kinds == ["missing", "stray", "doubled", "damaged", "missing", "damaged"]
    assert problems_in(run)[0] == ("missing", 0, "games 0 to 5: deals 0 to 0 of variant 0")


def test_a_run_of_scores_only_is_checked_as_far_as_it_can_be(tmp_path):
    play(tmp_path, *bots("random"), "--games", 10, "--record", "scores")
    assert "cannot be replayed" in schokoly("verify", tmp_path).out
    part = parts(tmp_path, "scores")[0]
    pl.read_parquet(part).with_columns(largest_area=pl.lit(1, pl.Int16)).write_parquet(part)
    assert problems_in(tmp_path) == [("damaged", 0, "its checksum does not match")]
