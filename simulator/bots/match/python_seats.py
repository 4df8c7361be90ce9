"""Asks bots written in Python for their decisions, when the compiled game loop stops for one."""

import random
import signal
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from simulator.bots.match.faults import IllegalAnswerError, MoveTimeout, check_resources
from simulator.bots.match.loaded import LoadedBot
from simulator.bots.match.strategy import FUNCTIONS, Player
from simulator.engine.core import state
from simulator.engine.core.tiles import NONE
from simulator.engine.kit import entries
from simulator.engine.kit.batch import Batch
from simulator.game.choices import IllegalMoveError, to_legal_number
from simulator.game.deciders import arguments_for
from simulator.game.game import View, options_for
from simulator.game.rules import Rules


class _Seat:
    """One seat's bot, and its copy of the table, which is reused unless the bot keeps a view."""

    def __init__(self, hand: state.Hand) -> None:
        self.true_hand = hand
        self.game = NONE  # the game that `bot`, `rng` and `player` belong to
        self.bot: Any = None
        self.rng: random.Random
        self.player: Player
        self.last_view: weakref.ref[View] | None = None
        self.table: state.Table
        self.hand: state.Hand


class PythonSeats:
    """The seats of a batch of games. `seconds` is the time limit for one decision, if any."""

    def __init__(
        self,
        batch: Batch,
        rules: Rules,
        players: Sequence[Player],
        seconds: float | None,
        *,
        watch_resources: bool,
    ) -> None:
        self._batch, self._rules, self._players = batch, rules, players
        # Each access to a ctypes field builds a new object, so these are looked up only once.
        self._table, self._columns = batch.game.table, batch.columns
        self._now = self._table.now
        self._seats = [_Seat(batch.game.hands[seat]) for seat in range(rules.players)]
        can_interrupt = threading.current_thread() is threading.main_thread()
        self._seconds = seconds if can_interrupt and hasattr(signal, "setitimer") else None
        self._thinking, self._watch_resources = False, watch_resources

    @contextmanager
    def time_limit(self) -> Iterator[None]:
        """Within this block, a bot that takes too long is interrupted with MoveTimeout."""
        if not self._seconds:
            yield
            return
        previous_handler = signal.signal(signal.SIGALRM, self._interrupt)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous_handler or signal.SIG_DFL)

    def ask(self, phase: int) -> int:
        """Ask the seat that must decide, and return its choice as the engine's number."""
        seat = self._seats[self._now.asked]
        if seat.last_view is None or seat.last_view() is not None:
            seat.table, seat.hand = state.Table.allocate(), state.Hand()
        entries.copy_view(seat.table, seat.hand, self._table, seat.true_hand)
        view = View(self._rules, seat.table, seat.hand)
        seat.last_view = weakref.ref(view)
        options = options_for(view, seat.hand)
        if not options:
            return NONE
        arguments = arguments_for(view, options)
        if is_new := seat.game != self._columns.games:
            seat.player = self._players[self._batch.entrant_at[self._now.asked]]
        seat.player.enter()
        if self._seconds:
            # The timer repeats, in case the bot catches the first interruption.
            signal.setitimer(signal.ITIMER_REAL, self._seconds, max(self._seconds, 0.05))
        try:
            self._thinking = True
            if is_new:
                self._start_game(seat)
            choice = seat.player.strategy.function(seat.bot, phase)(view, *arguments, seat.rng)
        finally:
            self._thinking = False
        if self._watch_resources:
            check_resources()
        try:
            return to_legal_number(self._rules, self._table, seat.true_hand, choice)
        except IllegalMoveError as error:
            raise IllegalAnswerError(f"{FUNCTIONS[phase]}: {error}") from None

    def _start_game(self, seat: _Seat) -> None:
        if all(other.game != self._columns.games for other in self._seats):
            LoadedBot.forget_games()
        seat.game = self._columns.games
        seat.rng = random.Random(self._batch.minds[self._now.asked].stream.state % 2**64)
        seat.bot = seat.player.strategy.instantiate(seat.player.parameters)

    def _interrupt(self, number: int, frame: object) -> None:
        if self._thinking:
            raise MoveTimeout
