"""A loaded bot as an object, which Python code and compiled bots can ask for decisions."""

import ctypes
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.bots.match.strategy import DECISIONS, Player
from simulator.engine.core import state
from simulator.engine.core.tiles import NONE
from simulator.engine.kit import entries, guests
from simulator.engine.kit.guests import POINT, Guest, play_worlds
from simulator.engine.native.calls import KernelNamespace
from simulator.game.choices import (
    IllegalMoveError,
    choice_from_number,
    explain_refusal,
    illegal_move,
    placement_numbers,
)
from simulator.game.deciders import Decider, arguments_for, check_asked, default_answer, is_among
from simulator.game.game import Game, View
from simulator.game.notation import Placement
from simulator.game.rules import Rules

#: Stands for the game in which this thread asks bots, where a process has several at once.
GAME_IN_PLAY: ContextVar[object] = ContextVar("game_in_play")


class GuestList:
    """A linked list of `Guest` structs, through which compiled code calls loaded bots.

    It owns their memory, so it must be kept for as long as `address` is in use.
    """

    def __init__(self, bots: Sequence["LoadedBot"], rules: Rules) -> None:
        self.address = 0  # of the first guest, or 0 if there is none
        self._keep_alive: list[tuple[Guest, GuestList]] = []
        for bot in reversed(bots):
            player, strategy = bot._player, bot._player.strategy
            guest: Any = Guest.allocate()
            guest.key, guest.next = bot.key, self.address
            guest.deciders, guest.evaluator = strategy.deciders, strategy.evaluator
            guest.mind.parameters = strategy.parameter_values(player.parameters)
            weights = strategy.weights(rules, bot._learnt_for(rules))
            np.ctypeslib.as_array(guest.mind.weights)[: len(weights)] = weights
            its_guests = GuestList(strategy.guests, rules)
            guest.mind.guests = its_guests.address
            self._keep_alive.append((guest, its_guests))
            self.address = ctypes.addressof(guest)

    @property
    def first(self) -> Guest:
        return self._keep_alive[-1][0]


class _SeatMemory:
    """What a loaded bot keeps for one seat."""

    def __init__(self) -> None:
        self.rules: Rules | None = None
        self.fit_in_play: Any = None
        self.epoch: object = 0  # GAME_IN_PLAY, or `LoadedBot._epoch`, when the current game began
        self.game = 0  # counts the games, so that a compiled bot notices a new one
        self.tiles: tuple[list[int], ...] = ()  # the faces, xs and ys of the tiles last seen
        self.instance: Any = None  # from `Strategy.instantiate`
        self.guests: GuestList | None = None


class LoadedBot(Decider, KernelNamespace):
    """The object that `load_bot` returns. It has all `choose` functions, `decide` and `play_out`.

    If the bot has an `evaluate`, as `expert` and `master` do, so has this object. It remembers one
    game for each seat, until it is shown a table that does not follow from the previous one.
    """

    _epoch: ClassVar[int] = 0  # counts the calls of `forget_games`
    _fit_in_play: ClassVar[Any] = None  # see `playing_by`

    def __init__(
        self,
        player: Player,
        reload: Callable[[str], "LoadedBot"] | None = None,
        learn: Callable[[Rules], Any] | None = None,
    ) -> None:
        """`reload` loads the bot again from the player's name. Without it, it cannot be pickled.

        `learn` gives the weights for any rules. Without it, the player's own are used.
        """
        self._player, self._reload, self._learn = player, reload, learn
        strategy = player.strategy
        self._memories = [_SeatMemory() for _ in range(state.MAX_SEATS)]
        kernels = {
            name: guests.decision_kernel(name, player.key, phase)
            for phase, name in enumerate(DECISIONS)
            if strategy.is_compiled(phase)
        }
        if strategy.evaluator:
            kernels["evaluate"] = guests.evaluation_kernel(player.key)
        if strategy.evaluation is not None:
            self.evaluate = self._evaluate
        title = f"{player.name}, of which compiled code can call only what is compiled"
        KernelNamespace.__init__(self, title, player.key, kernels)
        for function in (*entries.ALL, guests.ask_guest, guests.evaluate_placements):
            function.load()  # Compile now, so that no decision has to wait for it.

    def __repr__(self) -> str:
        return f"load_bot({self._player.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reload, (self._player.name,)

    @classmethod
    def forget_games(cls) -> None:
        """Make every loaded bot start a new game, even if the next one looks like the last."""
        cls._epoch += 1

    @classmethod
    @contextmanager
    def playing_by(cls, weights: Any) -> Iterator[None]:
        """Within the block, give these weights to every loaded bot that learns, in any thread.

        Empty ones stand for the starting weights.
        """
        before, cls._fit_in_play = cls._fit_in_play, weights
        try:
            yield
        finally:
            cls._fit_in_play = before

    def _learnt_for(self, rules: Rules) -> Any:
        if self._learn is None or not self._player.learns:
            return self._player.learnt
        return self._learn(rules) if self._fit_in_play is None else self._fit_in_play

    def with_weights(self, learnt: Any) -> "LoadedBot":
        """Return a copy with its own memory, which plays by the `learnt` weights if given."""
        return LoadedBot(self._player._replace(learnt=learnt), self._reload)

    def makes(self, phase: int) -> bool:
        return self._player.strategy.makes(phase)

    def is_compiled(self, phase: int) -> bool:
        return self._player.strategy.is_compiled(phase)

    def _evaluate(self, view: View, moves: Sequence[Placement]) -> NDArray[np.float64]:
        """Return the worth in points of each legal placement. Only differences mean anything."""
        check_asked(view, state.PLACE)
        memory = self._memory_for(view)
        if not self._player.strategy.evaluator:
            return np.asarray(self._instance(memory).evaluate(view, moves), np.float64)
        table, hand = view._table, view._hand
        worths = placement_numbers(view.rules, table, hand, moves)
        at = guests.evaluate_placements(self._guest(memory), table, hand, memory.game, worths)
        if at != NONE:
            raise illegal_move(moves[at], "it belongs to another turn")
        return worths / POINT

    def _answer(self, view: View, options: Sequence[Any], rng: random.Random) -> Any:
        strategy, phase = self._player.strategy, view._table.now.phase
        if not strategy.makes(phase):
            return default_answer(view, rng)
        memory = self._memory_for(view)
        if not strategy.is_compiled(phase):
            function = strategy.function(self._instance(memory), phase)
            return function(view, *arguments_for(view, options), rng)
        table, hand = view._table, view._hand
        number = guests.ask_guest(
            self._guest(memory), table, hand, memory.game, rng.getrandbits(63)
        )
        if broken := entries.rule_broken(table, hand, number):
            why = explain_refusal(broken, view.rules)
            raise illegal_move(number, f"{why} (chosen by {self._player.name})")
        if is_among(choice := choice_from_number(view, number), options, view):
            return choice
        # The caller has left out the bot's choice, so take the best of those that remain.
        if phase == state.PLACE and strategy.evaluator and options:
            return options[int(self._evaluate(view, options).argmax())]
        raise IllegalMoveError(
            f"{self._player.name} is compiled, so it chooses among all that is legal, and its "
            f"{choice!r} is not among these options"
        )

    def _view_for_deciding(self, game: Game) -> View:
        # Compiled code is always given a copy, so the view need not be one.
        return (
            game._shared_view(game.seat) if self.is_compiled(game._table.now.phase) else game.view()
        )

    def _memory_for(self, view: View) -> _SeatMemory:
        """Return the seat's memory, after clearing it if this view belongs to a new game."""
        memory, placed = self._memories[view.seat], view._table.now.placed
        past: Any = view._table.history
        tiles = past.face[:placed], past.x[:placed], past.y[:placed]
        if memory.rules != view.rules:
            memory.rules, memory.guests, memory.epoch = view.rules, None, NONE
        if memory.fit_in_play is not self._fit_in_play:
            memory.fit_in_play, memory.guests = self._fit_in_play, None
        is_same_game = all(
            now[: len(before)] == before for now, before in zip(tiles, memory.tiles, strict=False)
        )
        epoch = GAME_IN_PLAY.get(self._epoch)
        if memory.epoch != epoch or not is_same_game:
            memory.epoch, memory.instance = epoch, None
            memory.game += 1
        memory.tiles = tiles
        return memory

    def _instance(self, memory: _SeatMemory) -> Any:
        self._player.enter()
        if memory.instance is None:
            memory.instance = self._player.strategy.instantiate(self._player.parameters)
        return memory.instance

    def _guest(self, memory: _SeatMemory) -> Guest:
        assert memory.rules is not None
        memory.guests = memory.guests or GuestList([self], memory.rules)
        return memory.guests.first


class PlayoutResults(NamedTuple):
    leads: NDArray[np.float64]  # by world, for the seat that had to decide
    scores: NDArray[np.int64]  # by world and side, when the playout stopped
    results: NDArray[np.float64]  # likewise: 1, 0, or 1/k in a tie of k


class Playouts:
    """Plays a game on in many worlds, with compiled bots. An instance is not thread-safe."""

    def __init__(self, game: Game, bots: Sequence[LoadedBot]) -> None:
        """`bots` has one for each seat, or one for all."""
        self._game, self._guests = game, GuestList(bots, game.rules)

    def after(
        self, answers: Iterable[object], seed: int, worlds: int, horizon: int
    ) -> PlayoutResults:
        """Give these answers in worlds that fit what the seat to decide knows, and play on.

        A playout stops at the turn `horizon`, where the first bot's evaluation replaces the rest
        of the game.
        """
        game, numbers = self._game.copy(), []
        for answer in answers:
            numbers.append(game._legal_number(answer))
            game.answer(answer)
        return self._play(False, numbers, seed, worlds, horizon)

    def to_the_end(self, seed: int, worlds: int) -> PlayoutResults:
        """Play on from the hands as they are, with the pile in another order in each world."""
        return self._play(True, [], seed, worlds, self._game.rules.turns)

    def _play(
        self, keep_hands: bool, numbers: list[int], seed: int, worlds: int, horizon: int
    ) -> PlayoutResults:
        sides = self._game.rules.sides
        worths, winners = np.empty((2, worlds), np.int64)
        scores = np.empty((worlds, sides), np.int64)
        play_worlds(
            self._guests.first,
            self._game._game,
            keep_hands,
            np.array(numbers, np.int64),
            seed,
            horizon,
            worths,
            scores.ravel(),
            winners,
        )
        won = winners[:, None] >> np.arange(sides) & 1
        return PlayoutResults(worths / POINT, scores, won / won.sum(axis=1, keepdims=True))
