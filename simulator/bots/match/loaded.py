"""A bot as an object that Python, or a compiled bot, can ask."""

import ctypes
import random
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from simulator.bots.match.strategy import DECISIONS, Player
from simulator.engine.core import state
from simulator.engine.core.tiles import NONE
from simulator.engine.kit import entries, guests
from simulator.engine.kit.guests import POINT, Guest
from simulator.engine.native.callees import Callee
from simulator.game.choices import IllegalMoveError, choice_from, numbers_of, reason, refusal
from simulator.game.deciders import Decider, among, arguments_for, by_default, check_asked
from simulator.game.game import Game, View
from simulator.game.notation import Placement
from simulator.game.rules import Rules


class Lodging:
    """The memory of one seat's guests, which must live for as long as `address` is used."""

    def __init__(self, bots: Sequence["LoadedBot"], rules: Rules) -> None:
        self.address = 0
        self.guests: list[Guest] = []
        self._their_own: list[Lodging] = []
        for bot in reversed(bots):
            _, strategy, parameters, _, learnt = bot._player
            guest: Any = Guest.allocate()
            guest.key, guest.next = bot.key, self.address
            guest.deciders, guest.evaluator = strategy.deciders, strategy.evaluator
            guest.mind.parameters = strategy.numbers(parameters)
            weights = strategy.weights(rules, learnt)
            np.ctypeslib.as_array(guest.mind.weights)[: len(weights)] = weights
            self._their_own.append(Lodging(strategy.guests, rules))
            guest.mind.guests = self._their_own[-1].address
            self.guests.append(guest)
            self.address = ctypes.addressof(guest)


class _Memory:
    """What a loaded bot keeps for one seat."""

    def __init__(self) -> None:
        self.rules: Rules | None = None
        self.era = self.game = 0
        self.seen: tuple[list[int], ...] = ()
        self.seated: Any = None
        self.lodging: Lodging | None = None


class LoadedBot(Decider, Callee):
    """What `load_bot` gives: every `choose` function of a Python bot, `decide` and `play_out`.

    If the bot has an `evaluate`, as `expert` and `master` do, so has this. It remembers a game for
    each seat, until it is shown a table that does not follow from the last.
    """

    _era: ClassVar[int] = 0

    def __init__(self, player: Player, again: Callable[[str], "LoadedBot"]) -> None:
        """`again` loads it anew by the player's name, which is how it is pickled."""
        self._player, self._again, strategy = player, again, player.strategy
        self._memories = [_Memory() for _ in range(state.MAX_SEATS)]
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
        Callee.__init__(self, title, player.key, kernels)
        for function in (*entries.ALL, guests.ask_guest, guests.evaluate_placements):
            function.load()  # now, so that no decision has to wait for the compiler

    def __repr__(self) -> str:
        return f"load_bot({self._player.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._again, (self._player.name,)

    @classmethod
    def forget_games(cls) -> None:
        """Have every loaded bot start afresh, even if the next game looks like the last."""
        cls._era += 1

    def afresh(self, learnt: Any) -> "LoadedBot":
        """The same bot with a memory of its own, and with these weights unless they are None."""
        return LoadedBot(self._player._replace(learnt=learnt), self._again)

    def makes(self, phase: int) -> bool:
        return self._player.strategy.makes(phase)

    def is_compiled(self, phase: int) -> bool:
        return self._player.strategy.is_compiled(phase)

    def _evaluate(self, view: View, moves: Sequence[Placement]) -> NDArray[np.float64]:
        """A worth in points for each of these legal placements. Only differences mean anything."""
        check_asked(view, state.PLACE)
        memory = self._memory_for(view)
        if not self._player.strategy.evaluator:
            return np.asarray(self._seated(memory).evaluate(view, moves), np.float64)
        table, hand = view._table, view._hand
        worths = numbers_of(view.rules, table, hand, moves)
        at = guests.evaluate_placements(self._guest(memory), table, hand, memory.game, worths)
        if at != NONE:
            raise refusal(moves[at], "it belongs to another turn")
        return worths / POINT

    def _answer(self, view: View, options: Sequence[Any], rng: random.Random) -> Any:
        strategy, phase = self._player.strategy, view._table.now.phase
        if not strategy.makes(phase):
            return by_default(view, rng)
        memory = self._memory_for(view)
        if not strategy.is_compiled(phase):
            function = strategy.function(self._seated(memory), phase)
            return function(view, *arguments_for(view, options), rng)
        table, hand = view._table, view._hand
        number = guests.ask_guest(
            self._guest(memory), table, hand, memory.game, rng.getrandbits(63)
        )
        if broken := entries.rule_broken(table, hand, number):
            raise refusal(number, f"{reason(broken, view.rules)} (chosen by {self._player.name})")
        if among(choice := choice_from(view, number), options, view):
            return choice
        if phase == state.PLACE and strategy.evaluator and options:
            return options[int(self._evaluate(view, options).argmax())]
        raise IllegalMoveError(
            f"{self._player.name} is compiled, so it chooses among all that is legal, and its "
            f"{choice!r} is not among these options"
        )

    def _view_of(self, game: Game) -> View:
        # A guest is shown a copy anyway.
        return game._lent(game.seat) if self.is_compiled(game._table.now.phase) else game.view()

    def _memory_for(self, view: View) -> _Memory:
        memory, placed = self._memories[view.seat], view._table.now.placed
        past: Any = view._table.history
        seen = past.face[:placed], past.x[:placed], past.y[:placed]
        if memory.rules != view.rules:
            memory.rules, memory.lodging, memory.era = view.rules, None, NONE
        follows = all(
            now[: len(then)] == then for now, then in zip(seen, memory.seen, strict=False)
        )
        if memory.era != self._era or not follows:
            memory.era, memory.seated = self._era, None
            memory.game += 1
        memory.seen = seen
        return memory

    def _seated(self, memory: _Memory) -> Any:
        self._player.enter()
        if memory.seated is None:
            memory.seated = self._player.strategy.seated(self._player.parameters)
        return memory.seated

    def _guest(self, memory: _Memory) -> Guest:
        assert memory.rules is not None
        memory.lodging = memory.lodging or Lodging([self], memory.rules)
        return memory.lodging.guests[0]
