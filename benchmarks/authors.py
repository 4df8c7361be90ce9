"""What bot authors wait for: a program's moves, the environment, and positions from records."""

import pickle
import random
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import simulator
from simulator import api
from simulator.authoring.starters import write_starter
from simulator.bots.load.jobs import DealtGames
from simulator.bots.make import make_bots
from simulator.bots.supervise.client import play_supervised
from simulator.game.rules import Rules

ROUNDS = 7
#: It does next to nothing, so that all of the time for its moves is ours.
IDLE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(void) {
    char *line = NULL; size_t size = 0;
    setvbuf(stdin, NULL, _IOFBF, 1 << 16);
    while (getline(&line, &size, stdin) > 0) {
        if (!strstr(strtok(line, ","), "place")) puts("null");
        else puts("0");
        fflush(stdout);
    }
}
"""


def rate(work):
    """The median over rounds. `work` says how much it did."""

    def once():
        began = time.perf_counter()
        return work() / (time.perf_counter() - began)

    work()
    return median(once() for _ in range(ROUNDS))


def milliseconds_a_move(bot, players):
    bots, games = make_bots([str(bot)]), DealtGames.of_one_bot(Rules(players=players), 40)
    return 1000 / rate(lambda: len(play_supervised(bots, games).moves.turn))


def steps_a_second(players):
    """In the manual's loop, and then with its actions known beforehand."""
    env, actions = simulator.env({"players": players}), []

    def play(act):
        for deal in range(50):
            env.reset(seed=None if deal else 1)
            for agent in env.agent_iter():
                position, _, over, _, _ = env.last()
                env.step(None if over else act(agent, position["action_mask"]))
        return len(actions)

    def draw(agent, mask):
        actions.append(env.action_space(agent).sample(mask))
        return actions[-1]

    def again():
        drawn = iter(actions)
        return play(lambda agent, mask: next(drawn))

    def afresh():
        actions.clear()
        return play(draw)

    return rate(afresh), rate(again)


def main():
    with tempfile.TemporaryDirectory() as folder:
        idle = Path(folder, "idle")
        subprocess.run(["cc", "-O2", "-xc", "-", "-o", idle], input=IDLE, text=True, check=True)
        for players in (2, 3, 4):
            spent = milliseconds_a_move(idle, players)
            print(
                f"a program that does nothing, {players} players: {spent:.2f} ms a move (goal 0.3)"
            )
        starter, _ = write_starter(f"{folder}/starter", language="javascript")
        print(f"the JavaScript starter, all told: {milliseconds_a_move(starter, 2):.2f} ms a move")
    for players in (2, 3, 4):
        drawing, alone = steps_a_second(players)
        print(
            f"the environment, {players} players: {alone:,.0f} steps a second; "
            f"{drawing:,.0f} with a random agent (goal 20,000)"
        )
    run = simulator.run(bots=["expert"], games=2000, seed=1, workers=0, out=False, progress=False)
    for size, phases in ((256, None), (256, "place"), (4096, None)):

        def read(size=size, phases=phases):
            return sum(len(batch["action"]) for batch in run.positions(size, phases=phases))

        which = f"{phases or 'every'} decision{'s' * bool(phases)}, {size} at a time"
        print(f"positions, {which}: {rate(read):,.0f} a second (goal 100,000)")
    print(f"a pickled view of the last turn: {len(pickle.dumps(run.game(0).view(47))):,} bytes")
    expert, rng = api.load_bot("expert"), random.Random(1)
    turns = rate(lambda: sum(expert.play_out(api.Game(deal=n), rng) and 48 for n in range(50)))
    print(f"a move of expert, asked from Python: {1e6 / turns:.0f} µs")


if __name__ == "__main__":
    main()
