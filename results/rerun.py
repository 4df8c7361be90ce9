"""Play the study, and write its tables into results/study.

    python results/rerun.py [PART ...]

A part is a config in configs/study, and by default all are played. The runs are kept in
results/study-runs, so after an interruption the same command goes on where it stopped.
"""

import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

import simulator
from simulator import Run
from simulator.analysis.intervals import t_quantile
from simulator.learning.challengers import challengers_of
from simulator.learning.matches import play_match
from simulator.records.fits import load_fit
from simulator.records.manifest import MANIFEST, Manifest

RESULTS = Path(__file__).resolve().parent
RUNS, TABLES = RESULTS / "study-runs", RESULTS / "study"
CONFIGS = {path.stem: path for path in sorted(RESULTS.parent.glob("configs/study/*.toml"))}
COLUMNS = ("name", "lineup", "learnt", "games", "forfeits", "metric", "key")
FIGURES = ("value", "low", "high", "difference", "difference_low", "difference_high", "significant")
#: What a report's card shows, apart from skill.
OF_PLAY = (
    *("seat_result", "comeback_rate", "lead_changes", "draw_rate", "relative_margin", "mean_legal"),
    *("lucky_result", "stacks", "secures", "late_smarties"),
)
#: The parts whose games show what a lead is worth before the last round.
WITH_LAST_ROUNDS = ("confirm", "master-leader")
REMATCH_SEED, REMATCH_GAMES = 408, 2400  # the games are for each challenger and fit


def metrics_for(config: dict[str, Any]) -> list[str]:
    if "target" in config:
        return list(config["target"])
    if "schedule" in config:
        return ["skill", "skill_margin"]
    return ["seat_result"] if config.get("record") == "scores" else list(OF_PLAY)


def play(part: str, workers: simulator.Workers) -> None:
    """Play a part with 2, 3 and 4 players, unless it names a number, and write its tables."""
    config = tomllib.loads(CONFIGS[part].read_text("utf-8"))
    named = config.get("rules", {}).get("players")
    runs = {}
    for players in [named] if named else [2, 3, 4]:
        out = RUNS / f"{part}-{players}"
        command = simulator.tune if "target" in config else simulator.sweep
        is_begun = (out / MANIFEST).exists()
        command(CONFIGS[part], players=players, out=out, resume=is_begun, workers=workers)
        runs[players] = simulator.open_run(out)

    write(part, {n: balance(run, metrics_for(config)) for n, run in runs.items()})
    if part in WITH_LAST_ROUNDS:
        write(f"{part}-last-round", {n: last_round(run, n) for n, run in runs.items()})
    if part == "confirm":
        tables = {n: pl.DataFrame(rematches(run)) for n, run in runs.items()}
        write("confirm-challengers", {n: over_fits(t, "challenger") for n, t in tables.items()})


def balance(run: Run, metrics: list[str]) -> pl.DataFrame:
    names = run.variants.select("variant", "name").collect()
    table = run.balance(metrics).join(names, on="variant", maintain_order="left")
    return table.select(*COLUMNS, *FIGURES)


def last_round(run: Run, players: int) -> pl.DataFrame:
    """Return the result of whoever leads by 1 or 2 points when the last round begins."""
    scores = pl.concat_list(pl.col("^score_.$")).list.drop_nulls()
    best_first = scores.list.sort(descending=True)
    leaders = (
        run.moves.filter(pl.col("turn") == pl.max("turn").over("variant") - players)
        .filter((best_first.list[0] - best_first.list[1]).is_between(1, 2))
        .select("game_id", seat=scores.list.arg_max().cast(pl.Int16))
    )
    names = run.variants.select("variant", "name")
    results = run.scores.join(leaders, on=["game_id", "seat"]).join(names, on="variant")
    by_fit = results.group_by("name", "lineup", "fit").agg(pl.mean("result"), games=pl.len())
    return over_fits(by_fit.collect(), "name", "lineup")


def rematches(run: Run) -> Iterator[dict[str, Any]]:
    """Play the challengers about the last word against each fit, for longer than its own exam."""
    (entry,) = (each for each in Manifest.read(run.path).variants if each.name == "leader-begins")
    rules = entry.parsed_rules()
    for name in entry.fits.values():
        fit = load_fit(run.path, name).weights
        for words, challenger in challengers_of(fit, rules).items():
            if "holds back" in words or "last word" in words:
                deals = range(REMATCH_GAMES // rules.sides)
                match = play_match(rules, challenger, fit, REMATCH_SEED, deals)
                yield {"challenger": words, "result": match.result, "games": REMATCH_GAMES}


def over_fits(by_fit: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Average the fits' results, with a 95% interval from their spread."""
    table = by_fit.group_by(keys).agg(
        pl.sum("games"), fits=pl.len(), value=pl.mean("result"), spread=pl.std("result")
    )
    value, fits = table["value"], table["fits"]
    reach = table["spread"] / fits.sqrt() * pl.Series(map(t_quantile, fits))
    return table.drop("spread").with_columns(low=value - reach, high=value + reach).sort(keys)


def write(name: str, by_players: dict[int, pl.DataFrame]) -> None:
    tables = (table.select(pl.lit(n).alias("players"), pl.all()) for n, table in by_players.items())
    pl.concat(tables).write_csv(TABLES / f"{name}.csv", float_precision=4)


def draw() -> None:
    """Save the report's chart of two players' fairness by skill."""
    runs = [RUNS / f"{part}-2" for part in ("confirm", "master-flat", "master-leader")]
    options: list[str | Path] = ["--out", RUNS / "two-players.html", "--charts", RUNS / "charts"]
    report = [sys.executable, "-m", "simulator", "report", "--chart-format=png"]
    subprocess.run([*report, *runs, *options], check=True, stdout=subprocess.DEVNULL)
    shutil.copy(RUNS / "charts/skill-first_seat_result.png", TABLES / "two-players.png")


def main(parts: list[str]) -> None:
    if unknown := [part for part in parts if part not in CONFIGS]:
        sys.exit(f"There is no part {unknown[0]}; the parts are {', '.join(CONFIGS)}.")
    with simulator.Workers() as workers:
        for part in parts or CONFIGS:
            play(part, workers)
    if not parts:
        draw()


if __name__ == "__main__":
    main(sys.argv[1:])
