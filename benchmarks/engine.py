"""The engine and the bots on one core, beside the C baseline: medians of interleaved rounds."""

import time
from statistics import median

import numpy as np

from benchmarks import baseline
from benchmarks.analysis import schokoly
from simulator.game.decks import DECKS
from simulator.game.rules import Rules
from tests.engine.helpers import built_in, plain, play
from tests.strategies.duels import SEED

#: Many short rounds: a shared machine's speed changes within a second.
ROUNDS = 45
BASELINE_GAMES = {"random": 1500, "greedy": 150, "thrifty": 100}
SETTINGS = [
    {"players": 3},
    {"players": 4},
    *({"deck": deck} for deck in DECKS if deck != "standard"),
    {"hand_size": 8},
    {"smarties": 24},
    {"min_contacts": 1},
    {"half_offsets": False},
    {"stack_min_tiles": 1},
    {"stack_match": "beneath"},
    {"stack_match": "none"},
    {"neutral_scoring": False},
    {"neutral_ties": "both"},
    {"neutral_contacts": "pieces"},
    {"tie_break": "next-area"},
]


def self_play_rate(bot, games, rules=None, seed=SEED):
    """Games a second of this thread's CPU time, which is how the baseline counts."""
    rules = rules or Rules()
    began = time.thread_time()
    play([bot], games, rules, seed)
    return games / (time.thread_time() - began)


def python_greedy(view, moves, rng):
    scores = view.scores_after(moves)
    leads = scores[:, view.side] - scores[:, 1 - view.side]
    return moves[rng.choice(np.flatnonzero(leads == leads.max()))]


def beside_baseline(bot, games, yardstick):
    """Our games a second, the baseline's, and the ratio."""
    self_play_rate(bot, 1)
    rounds = [
        (
            self_play_rate(bot, games, seed=seed),
            baseline.rate(yardstick, yardstick, BASELINE_GAMES[yardstick]),
        )
        for seed in range(ROUNDS)
    ]
    return *map(median, zip(*rounds, strict=True)), median(ours / theirs for ours, theirs in rounds)


def rates():
    for label, bot, games, yardstick, goal in [
        ("random", built_in("random", secure=0), 3000, "random", 2),
        ("greedy", built_in("greedy"), 1000, "greedy", 6),
        ("thrifty", built_in("thrifty"), 700, "thrifty", 7),
        (
            "Python random",
            plain(choose=lambda view, moves, rng: rng.choice(moves)),
            100,
            "random",
            1 / 25,
        ),
        ("Python greedy", plain(choose=python_greedy), 40, "greedy", 1 / 5),
    ]:
        ours, theirs, ratio = beside_baseline(bot, games, yardstick)
        print(
            f"{label}: {ours:,.0f} games/s, {ratio:.3g} × the baseline's {theirs:,.0f} "
            f"(goal {goal:g} ×)"
        )
    for name, games, goal in [("expert", 30, 2.2), ("mcts", 1, 1000)]:
        ours, _, ratio = beside_baseline(built_in(name), games, "greedy")
        print(
            f"{name}: {1e6 / 48 / ours:,.0f} µs a move, "
            f"{1 / ratio:,.1f} of the baseline's greedy moves (goal {goal:,})"
        )


def other_settings():
    games_a_round = {"random": 600, "greedy": 200, "thrifty": 150, "expert": 8}
    bots = {name: (built_in(name), games) for name, games in games_a_round.items()}
    for settings in SETTINGS:
        shares = {
            name: median(
                self_play_rate(bot, games, Rules(**settings), seed)
                / self_play_rate(bot, games, seed=seed)
                for seed in range(ROUNDS // 2)
            )
            for name, (bot, games) in bots.items()
        }
        ((key, value),) = settings.items()
        figures = ", ".join(f"{name} {share:.2f}" for name, share in shares.items())
        print(f"{key} = {value}: {figures} of the default's rate (goal 0.7)")


def start_up():
    print(f"schokoly --help: {median(schokoly('--help')[0] for _ in range(9)):.2f} s (goal 0.3 s)")


def main():
    rates()
    other_settings()
    start_up()


if __name__ == "__main__":
    main()
