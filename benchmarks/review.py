"""`review`: its time, whether it faults a hint, and whether its chances come true in fresh games.

`python -m benchmarks.review [FOLDER [CASE...]]` keeps the games in FOLDER, and uses them again.
"""

import random
import statistics
import sys
import tempfile
from pathlib import Path

import polars as pl

import simulator
from benchmarks.analysis import COMMAND, python
from simulator.analysis.runs import Runs
from simulator.experiments.review import Reviewer
from tests.report.hints import review_of_followed_hints

#: No constant was fitted to the games of these seeds.
FIRST_SEED = 9000
TURNS_A_GAME, GOAL = 3, 0.05
ODD_RULES = {"house_rules": ["stack_cooldown"], "hand_size": 2, "unplayed_tiles": 12}
#: The bots, the games for each number of players, and the rules.
CASES = {
    "master": (["master"], 500, {}),
    "master-expert": (["master", "expert"], 240, {}),
    "expert": (["expert"], 150, {}),
    "casual": (["casual"], 500, {}),
    "casual-3-5": (["casual:level=3", "casual:level=5"], 240, {}),
    "casual-odd-rules": (["casual"], 240, ODD_RULES),
}


def games_of(folder, case, players):
    bots, games, rules = CASES[case]
    path = folder / f"{case}-{players}"
    if not path.exists():
        keys = {"seed": FIRST_SEED + players, "workers": 0, "progress": False, "out": path}
        if rules:
            keys["fits"] = 1
        simulator.run(bots=bots, games=games, players=players, rules=rules, **keys)
    return path


def forecasts(path):
    """Each side's chance and result, after a turn from each part of each game."""
    runs, rng, rows = Runs.open(path), random.Random(0), []
    for game in range(runs.entries[0].games):
        reviewer = Reviewer(runs, game, worlds=None, trust=False)
        turns, scores = reviewer.record.turns, reviewer.record.scores
        part = turns // TURNS_A_GAME
        for turn in (first + rng.randrange(part) for first in range(0, turns, part)):
            for side, chance in enumerate(reviewer.outlook(turn)):
                rows.append((scores[0]["deal"], chance.value, scores[side]["result"]))
    return pl.DataFrame(rows, ["deal", "chance", "result"], orient="row")


def misses_by_tenth(rows):
    """The result less the chance, with a 95% interval that takes a deal as one observation."""
    tenth = (10 * pl.col("chance")).floor().clip(0, 9).cast(int)
    deals = rows.group_by("deal", tenth=tenth).agg(
        count=pl.len(), total=(pl.col("result") - pl.col("chance")).sum()
    )
    count, total = pl.col("count"), pl.col("total")
    miss = total.sum() / count.sum()
    # A few results may agree by luck, so one more deal counts as being a half off.
    reach = 1.96 * (((total - miss * count) ** 2).sum() + 0.25).sqrt() / count.sum()
    return deals.group_by("tenth").agg(count.sum(), miss=miss, reach=reach).sort("tenth")


def check_chances(folder, case):
    for players in (2, 3) if case == "master-expert" else (2, 3, 4):  # four get no percentage
        tenths = misses_by_tenth(forecasts(games_of(folder, case, players)))
        beyond = max((tenths["miss"].abs() - tenths["reach"]).max(), 0)
        print(f"{case}, {players} players: {beyond:.3f} off beyond the noise (goal {GOAL})")
        for tenth, count, miss, reach in tenths.iter_rows():
            print(
                f"  from {tenth / 10:.1f}: {miss:+.3f} ± {reach:.3f}, {count} chances", flush=True
            )


def check_hints():
    tables = [
        ("--seed", 5, "--seat", 1, "--set", "rules.unplayed_tiles=28"),
        *(("--seed", FIRST_SEED, "--players", players) for players in (2, 3, 4)),
    ]
    for words in tables:
        with tempfile.TemporaryDirectory() as folder:
            rows = review_of_followed_hints(folder, 2, *words, worlds=16)
        differ = (pl.col(c).ne_missing(pl.col(f"best_{c}")) for c in ("face", "x", "y", "secured"))
        print(
            f"play {' '.join(map(str, words))}, by the hints: of {rows.height} turns the review "
            f"faults {rows['faulted'].sum()}, and advises otherwise on "
            f"{rows.filter(pl.any_horizontal(differ)).height}",
            flush=True,
        )


def time_reviews(folder):
    for case in ("casual", "expert", "master"):
        for players in (2, 3, 4):
            path = games_of(folder, case, players)
            usages = [python(COMMAND, "review", path, game)[1] for game in range(3)]
            seconds = statistics.median(usage.ru_utime + usage.ru_stime for usage in usages)
            print(f"a review of {case}, {players} players: {seconds:.1f} CPU-seconds", flush=True)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, cases = Path(sys.argv[1] if sys.argv[1:] else name), sys.argv[2:]
        for case in cases or CASES:
            check_chances(folder, case)
        if not cases:
            check_hints()
            time_reviews(folder)


if __name__ == "__main__":
    main()
