"""`replay` and `report` on large runs: the whole command's time, and the size of the page.

The large runs are one part of real games under many names, as in `benchmarks.analysis`.
"""

import statistics
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.analysis import multiplied, play, schokoly
from simulator.records.folder import RunFolder
from simulator.records.writer import RunWriter
from simulator.tournament.backlog import MAX_PART_GAMES


def with_true_ids(path):
    """Give the last part the ids that its name promises, and return the last of them."""
    run = RunFolder.open(path)
    part = run.parts[-1]
    ids = run.manifest.variants[0].game_ids(part.deals)
    renumbered = (pl.col("game_id") + ids.start, pl.col("^deal$") + part.deals.start)
    tables = {
        "scores": run.scan_scores([part]).with_columns(*renumbered).collect().to_arrow(),
        "moves": run.scan_moves([part]).with_columns(renumbered[0]).collect().to_arrow(),
    }
    with RunWriter.reopen(path) as writer:
        writer.commit_tables(part.span, tables)
    return ids[-1]


def report(what, path):
    seconds, _ = schokoly("report", path)
    size = (path / "report.html").stat().st_size / 1e6
    print(f"report of {what}: {size:.2f} MB (goal 5), in {seconds:.0f} s")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        part = play(folder / "part", MAX_PART_GAMES, "random", "greedy")
        large = multiplied(part, parts=10**7 // MAX_PART_GAMES)
        game_id = with_true_ids(large)
        schokoly("replay", large, game_id)  # the engine is compiled once on a machine
        seconds = statistics.median(schokoly("replay", large, game_id)[0] for _ in range(5))
        games = RunFolder.open(large).games
        print(f"replay of the last of {games:,} games, the whole command: {seconds:.2f} s (goal 2)")

        bots = [f"thrifty:price={price}" for price in range(50)]
        report("50 bots", play(folder / "bots", 25_000, *bots).path)

        config = folder / "sweep.toml"
        config.write_text(
            'games = 100\nseed = 1\nbots = ["thrifty"]\n[sweep]\n'
            '"rules.smarties" = { from = 0, to = 18, step = 2 }\n'
            '"rules.unplayed_tiles" = { from = 0, to = 9 }\n'
            '"bots.thrifty.price" = { from = 0, to = 9 }\n'
        )
        schokoly("sweep", config, "--workers", 0, "--out", folder / "sweep")
        report("1,000 variants", folder / "sweep")


if __name__ == "__main__":
    main()
