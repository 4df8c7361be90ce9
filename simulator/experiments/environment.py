"""`simulator.env`: the game as a PettingZoo environment. Only this file needs the extra `rl`."""

from __future__ import annotations

import copy
import os
import random
import secrets
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from simulator.bots.match.loaded import GAME_IN_PLAY, LoadedBot
from simulator.config.loading import Overrides, load_config
from simulator.config.variants import base_rules
from simulator.engine.core.state import OVER
from simulator.engine.kit.entries import answer
from simulator.errors import BadInputError, unknown
from simulator.game import encoding
from simulator.game.board import Board
from simulator.game.deciders import Decider
from simulator.game.game import Game, View
from simulator.game.rules import Rules
from simulator.load_bot import load_bot

try:
    from gymnasium import spaces
    from gymnasium.spaces import Discrete
    from pettingzoo import AECEnv
except ModuleNotFoundError:  # `from simulator import *` must work without them
    AECEnv = Discrete = object  # type: ignore[assignment, misc]


def env(
    rules: Rules | Mapping[str, Any] | None = None,
    *,
    bots: Mapping[int, str | Decider] | None = None,
    render_mode: str | None = None,
) -> Environment:
    """Return a PettingZoo AEC environment. This needs the extra `rl`.

    `rules` is a `Rules`, or a dict as under `[rules]`. `bots` maps seat numbers to bots, written as
    for `--bot`. The other seats are the agents, named `seat_0`, `seat_1` and so on.
    """
    if AECEnv is object:
        raise ModuleNotFoundError(
            "simulator.env needs PettingZoo: install schokoly with its extra rl, as in "
            "pip install '.[rl]'",
            name="pettingzoo",
        )
    if not isinstance(rules, Rules):
        overrides = Overrides(rules=rules, bots=["random"])  # a config must name a bot
        rules = base_rules(load_config(None, overrides, default_schedule="self-play"))
    seats, bots = range(rules.players), bots or {}
    if not isinstance(bots, Mapping) or not set(bots) < set(seats):
        raise BadInputError(
            f"bots must map some of the seats 0 to {seats[-1]}, but not all, to bots, as in "
            f'{{1: "greedy"}}; not {bots!r:.100}'
        )
    loaded: dict[int, Decider] = {}
    for seat, bot in bots.items():
        if isinstance(bot, LoadedBot):
            loaded[seat] = copy.copy(bot)  # with a memory that no other environment has
        else:
            loaded[seat] = bot if isinstance(bot, Decider) else load_bot(bot)
    return Environment(rules, loaded, render_mode)


class Environment(AECEnv):  # type: ignore[misc]
    """One game after another. A step is one decision, and the only reward is the final result.

    A copy, or a forked process, plays on any game that is under way, and then deals of its own.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "schokoly_v0",
        "render_modes": ["ansi", "human"],
        "is_parallelizable": False,
    }

    def __init__(self, rules: Rules, bots: Mapping[int, Decider], render_mode: str | None) -> None:
        super().__init__()
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise unknown("render_mode", render_mode, self.metadata["render_modes"])
        self.rules, self.render_mode, self._bots = rules, render_mode, dict(bots)
        self._seats = {f"seat_{seat}": seat for seat in range(rules.players) if seat not in bots}
        self.possible_agents = list(self._seats)
        self.observation_spaces = {agent: _observation_space() for agent in self._seats}
        self.action_spaces = {agent: _Actions(encoding.ACTIONS) for agent in self._seats}
        self._seed, self._deal, self._page = 0, 0, 0
        self._seeded_in: int | None = None  # the process whose later deals follow from the seed
        self._answers: list[int] = []  # those of this game, as the engine numbers them
        self.agents: list[str] = []
        encoding.load()

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _seeded_in=None)
        encoding.load()
        if self.agents:
            self._remind_bots()

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Start the first deal of a run with this seed; without one, the next deal."""
        if seed is None and self._seeded_in != os.getpid():
            seed = secrets.randbelow(2**63)
        if seed is not None:
            if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**64:
                raise BadInputError(f"a seed is a whole number from 0 to 2**64 - 1, not {seed!r}")
            self._seed, self._deal, self._seeded_in = int(seed) % 2**63, -1, os.getpid()
        self._deal += 1
        self._game, self._page = Game(self.rules, self._seed, self._deal), 0
        self._rngs, self._answers = self._new_rngs(), []
        self._game_key = object()
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._advance()

    def observe(self, agent: str) -> encoding.Position:
        seat = self._seats[agent]
        page = self._page if seat == self._game.seat else 0
        return encoding.observe(self._game._shared_view(seat), page)

    def view(self, agent: str | None = None) -> View:
        """Return the `View` of an agent, by default of the one that must act."""
        return self._game.view(self._seats[agent or self.agent_selection])

    def step(self, action: Any) -> None:
        """Take an action. One outside the mask raises IllegalMoveError, and changes nothing."""
        if not self.agents:
            raise BadInputError("no game is under way; call reset() first")
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        view = self._game._shared_view(self._game.seat)
        if encoding.turns_page(view, action, self._page):
            self._page += 1
            return
        self._answer(encoding.number_for(view, action, self._page))
        self._page = 0
        self._advance()

    def render(self) -> str | None:
        """Draw the table as text, without any hand."""
        text = Board.__str__(self._game)
        if self.render_mode != "human":
            return text
        print(text)
        return None

    def close(self) -> None:
        self.agents = []

    def _new_rngs(self) -> dict[int, random.Random]:
        return {seat: random.Random(f"{self._seed} {self._deal} {seat}") for seat in self._bots}

    def _answer(self, number: int) -> None:
        answer(self._game._game, number)
        self._answers.append(number)

    def _ask(self, bot: Decider, game: Game, rng: random.Random) -> object:
        """Ask a bot so that it, and any bot that it has loaded, knows which game this is."""
        before = GAME_IN_PLAY.set(self._game_key)
        try:
            return bot.decide(bot._view_for_deciding(game), rng)
        finally:
            GAME_IN_PLAY.reset(before)

    def _remind_bots(self) -> None:
        """Take the loaded bots through the game so far, since a copy of one remembers nothing."""
        game, rngs = Game(self.rules, self._seed, self._deal), self._new_rngs()
        for number in self._answers:
            if isinstance(bot := self._bots.get(game.seat), LoadedBot):
                self._ask(bot, game, rngs[game.seat])
            answer(game._game, number)

    def _advance(self) -> None:
        """Let the bots play until an agent must decide or the game ends."""
        game, now = self._game, self._game._table.now
        while now.phase != OVER and (bot := self._bots.get(now.asked)):
            choice = self._ask(bot, game, self._rngs[now.asked])
            self._answer(game._legal_number(choice))
        if now.phase == OVER:
            results, scores = game.results, game.scores
            for agent, seat in self._seats.items():
                self.rewards[agent] = results[self.rules.side_of(seat)]
                self.terminations[agent], self.infos[agent] = True, {"scores": scores}
            self._accumulate_rewards()
        self.agent_selection = self.agents[0] if now.phase == OVER else f"seat_{now.asked}"
        if self.render_mode == "human":
            self.render()


class _Actions(Discrete):
    """Draws as `Discrete` does, which takes several times as long over a mask as a step takes."""

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        is_array = isinstance(mask, np.ndarray) and probability is None
        if is_array and mask.dtype == np.int8 and mask.shape == (self.n,):
            legal = np.flatnonzero(mask != 0)
            if len(legal) and (mask[legal] == 1).all():
                return legal[self.np_random.integers(len(legal))]
        return super().sample(mask, probability)


def _observation_space() -> spaces.Dict:
    limit = np.iinfo(np.int16).max
    return spaces.Dict(
        observation=spaces.Box(-limit, limit, (encoding.OBSERVATION_SIZE,), np.int16),
        action_mask=spaces.Box(0, 1, (encoding.ACTIONS,), np.int8),
    )
