"""What the supervised process costs a user's bot: in every game, and when the bot kills it."""

import statistics
import tempfile
import time
from pathlib import Path

from simulator.bots.bot import Bot, LocalBot
from simulator.bots.load import jobs
from simulator.bots.load.jobs import DealtGames
from simulator.bots.make import make_bots
from simulator.bots.supervise.client import play_supervised
from simulator.game.rules import Rules

GAMES, ROUNDS, DEATHS = 300, 7, 20


def games(count: int) -> DealtGames:
    return DealtGames.of_one_bot(Rules(), count)


def bot_from(folder: Path, name: str, answer: str) -> Bot:
    path = folder / f"{name}.py"
    path.write_text(f"import os\ndef choose(view, moves, rng):\n    return {answer}\n")
    return make_bots([str(path)])[0]


def supervised_seconds(bot: Bot, count: int) -> float:
    began = time.perf_counter()
    play_supervised([bot], games(count))
    return time.perf_counter() - began


def unsupervised_seconds(bot: Bot, count: int) -> float:
    entrant = LocalBot(bot.name, bot.source.at_origin(), {})
    began = time.perf_counter()
    jobs.play([entrant], games(count))
    return time.perf_counter() - began


def seconds_a_move(bot: Bot, names: str) -> float:
    """With one name in both seats, or with two, whose surroundings are exchanged at each move."""
    files = bot.source.at_origin()
    dealt = games(GAMES)
    dealt.seatings[:, 1] = len(names) - 1
    began = time.process_time()
    played = jobs.play([LocalBot(name, files, {}) for name in names], dealt)
    return (time.process_time() - began) / len(played.moves.turn)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        bot = bot_from(Path(name), "plain", "rng.choice(moves)")
        shares = [
            unsupervised_seconds(bot, GAMES) / supervised_seconds(bot, GAMES)
            for _ in range(1 + ROUNDS)
        ]
        share = statistics.median(shares[1:])  # the first round loads the bot
        print(f"a supervised Python bot's rate: {share:.2f} of its unsupervised rate (goal: 0.95)")
        extra = [seconds_a_move(bot, "ab") - seconds_a_move(bot, "a") for _ in range(ROUNDS)]
        print(f"keeping two Python bots apart: {statistics.median(extra) * 1e6:.0f} µs a move")
        doomed = bot_from(Path(name), "doomed", "os._exit(1)")
        supervised_seconds(doomed, 1)
        each = supervised_seconds(doomed, DEATHS) / DEATHS
        print(f"a game that kills its process: {each * 1000:.0f} ms (no goal)")


if __name__ == "__main__":
    main()
