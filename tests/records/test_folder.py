import json
import subprocess
import sys

import duckdb
import pandas as pd
import polars as pl
import pytest

from simulator import BadInputError, SchokolyError, open_run
from simulator.api import Rules
from simulator.records.folder import RunFolder
from simulator.records.manifest import Manifest
from simulator.records.parts import Span, gaps
from simulator.records.writer import RunWriter
from tests.records.made_up import tables, variant_entry


def manifest(**config):
    base = variant_entry(0, deal_count=10, games_per_deal=2, swept={"bots.a.price": 8})
    late = variant_entry(
        1,
        rules=Rules(players=3, deck={"DDMM": 20}),
        first_deal=100,
        deal_count=4,
        games_per_deal=6,
        swept={"bots.a.price": 4.5, "rules.players": 3},
    )
    return Manifest(seed=1, config=config, variants=[base, late])


def commit(writer, variant, start, stop):
    span = Span(variant, range(start, stop))
    ids = writer.manifest.variants[variant].game_ids(span.deals)
    rows = pl.DataFrame({"game_id": ids}).with_columns(variant=variant, face=pl.lit("DDMM"))
    return writer.commit_tables(span, tables(scores=rows, moves=rows))


@pytest.fixture
def writer(tmp_path):
    with RunWriter.create(tmp_path / "a [ré] run", manifest()) as writer:
        yield writer


def test_a_run_that_has_just_begun_is_read_by_every_reader(tmp_path):
    RunWriter.create(tmp_path, manifest()).close()
    run = RunFolder.open(tmp_path)
    for table, scan in ("scores", run.scan_scores()), ("moves", run.scan_moves()):
        plain = pl.read_parquet(tmp_path / table / "*.parquet")
        assert (plain.height, plain.schema) == (0, scan.collect().schema)
        assert list(pd.read_parquet(tmp_path / table)) == plain.columns
        assert duckdb.sql(f"from '{tmp_path / table}/*.parquet'").columns == plain.columns


def test_reading_a_run_imports_neither_pyarrow_nor_bots_nor_workers(writer):
    code = (
        "import sys; from simulator.records import fits, folder, league\n"
        "folder.RunFolder.open(sys.argv[1]).scan_scores().collect()\n"
        "print(*{'pyarrow', 'numba', 'simulator.bots', 'simulator.workers'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code, writer.path]).strip() == b""


def test_missing_deals_are_those_that_no_part_holds(writer):
    commit(writer, 0, 2, 5)
    commit(writer, 1, 100, 104)
    run = RunFolder.open(writer.path)
    assert run.games == 30
    assert run.missing() == [Span(0, range(2)), Span(0, range(5, 10))]


def test_gaps_ignore_what_lies_outside_or_twice():
    held = [range(30, 40), range(6), range(8, 12), range(9, 10)]
    assert list(gaps(range(5, 20), held)) == [range(6, 8), range(12, 20)]


def test_stray_and_overlapping_files_are_not_read(writer):
    commit(writer, 0, 0, 5)
    commit(writer, 0, 3, 7)
    commit(writer, 0, 9, 11)
    (writer.path / "scores" / "notes.parquet").write_text("not Parquet")
    (writer.path / "scores" / Span(7, range(3)).file_name).write_text("no such variant")
    with pytest.warns(UserWarning, match="2 parts that its run.json does not account for"):
        run = open_run(writer.path)
    assert run.scores.collect()["game_id"].to_list() == list(range(10))


def test_a_game_is_found_without_reading_another_part(writer):
    commit(writer, 0, 0, 10).scores.write_text("ruined")
    commit(writer, 1, 102, 104)
    run = RunFolder.open(writer.path)
    found = run.game_rows(10_000_000_012)
    assert found.variant.variant == 1
    assert [(row["game_id"], row["face"]) for row in found.moves] == [(10_000_000_012, "DDMM")]
    with pytest.raises(SchokolyError, match="is damaged"):
        run.game_rows(3)
    with pytest.raises(BadInputError, match="variant 0 are 0 to 19"):
        run.game_rows(20)
    with pytest.raises(BadInputError, match="not been played"):
        run.game_rows(10_000_000_011)


def test_the_variants_table_has_every_rule_in_a_fixed_type(writer):
    table = pl.read_parquet(writer.path / "variants.parquet", glob=False)
    derived = ["tiles", "turns", "last_seat", "dark_pieces", "milk_pieces", "white_pieces", "label"]
    assert table.columns == ["variant", "name", *Rules().settings(), "bots.a.price", *derived]
    assert table["smarties"].to_list() == [[6, 6], [4, 4, 4]]
    assert table["deck"].to_list() == ["standard", "{DDMM = 20}"]
    assert table["bots.a.price"].to_list() == [8, 4.5]


def test_a_change_to_any_byte_of_a_part_is_noticed(writer):
    part = commit(writer, 0, 0, 5)
    content = part.moves.read_bytes()
    for at in range(0, len(content), 7):
        part.moves.write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        assert writer.intact_spans() == []
    part.moves.write_bytes(content)
    assert writer.intact_spans() == [part.span]


def test_repairing_removes_moves_without_their_scores(writer):
    kept = commit(writer, 0, 0, 5)
    commit(writer, 0, 5, 10).scores.unlink()
    writer.repair(writer.intact_spans())
    assert max((writer.path / "moves").iterdir()) == kept.moves


def test_a_part_is_split_at_a_deal(writer):
    writer.remove(writer.split(commit(writer, 0, 2, 9).span, 4)[1])
    run = RunFolder.open(writer.path)
    assert run.scan_moves().collect()["game_id"].to_list() == [4, 5, 6, 7]
    assert writer.intact_spans() == [Span(0, range(2, 4))]


def test_a_scores_only_run_has_no_moves(tmp_path):
    with RunWriter.create(tmp_path, manifest(record="scores")) as writer:
        commit(writer, 0, 0, 10)
    run = RunFolder.open(tmp_path)
    assert not run.has_moves
    assert run.game_rows(0).moves is None
    assert not (tmp_path / "moves").exists()


def test_a_second_writer_is_refused(writer):
    with pytest.raises(BadInputError, match="another command"):
        RunWriter.reopen(writer.path)


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "scores").mkdir()
    with pytest.raises(BadInputError, match="already holds 'scores'"):
        RunWriter.create(tmp_path, manifest())
    assert [path.name for path in tmp_path.iterdir()] == ["scores"]


def test_a_folder_whose_beginning_was_cut_short_can_be_used_again(tmp_path):
    def cut_short(folder):
        for name in ("bots", "rules"):
            (folder / name).mkdir()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        RunWriter.create(tmp_path, manifest(), cut_short)
    RunWriter.create(tmp_path, manifest()).close()
    assert RunFolder.open(tmp_path).games == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2, "variants": "changed"}, "format 2, which is newer"),
        ({"format_version": None}, "is not a run"),
        ({"seed": "x"}, "is damaged: seed"),
        ({"config": {"seed": 2}}, "is damaged: it has two seeds, 1 and 2"),
        ({"config": {"repeats": "2"}}, "is damaged: config.repeats"),
        ({"variants": []}, "is damaged: variants"),
    ],
)
def test_a_manifest_that_cannot_be_read_gets_one_line(writer, change, message):
    path = writer.path / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(BadInputError, match=message):
        open_run(writer.path)
