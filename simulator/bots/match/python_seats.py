"""Ask bots written in plain Python for their decisions."""

import random
import signal
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from simulator.bots.match.loaded import LoadedBot
from simulator.bots.match.shortage import check_room
from simulator.bots.match.strategy import FUNCTIONS, Player
from simulator.engine.core import state
from simulator.engine.core.tiles import NONE
from simulator.engine.kit import entries
from simulator.engine.kit.batch import Batch
from simulator.game.choices import IllegalMoveError, checked
from simulator.game.deciders import arguments_for
from simulator.game.game import View, options_for
from simulator.game.rules import Rules


class OutOfTime(BaseException):
    """Raised inside a bot that overruns. It is no Exception, so that the bot does not catch it."""


class IllegalAnswerError(Exception):
    """The bot's own answer was illegal, as opposed to a move that it tried out on a sample."""


class _Seat:
    """One seat's copy of the table, which is used again unless the bot has kept its view."""

    def __init__(self, hand: state.Hand) -> None:
        self.true_hand = hand
        self.game = NONE
        self.bot: Any = None
        self.rng: random.Random
        self.player: Player
        self.last_view: Any = lambda: self
        self.table: state.Table
        self.hand: state.Hand


class PythonSeats:
    def __init__(
        self,
        batch: Batch,
        rules: Rules,
        players: Sequence[Player],
        seconds: float | None,
        *,
        watch_room: bool,
    ) -> None:
        self._batch, self._rules, self._players = batch, rules, players
        self._table, self._now, self._columns = (
            batch.game.table,
            batch.game.table.now,
            batch.columns,
        )
        self._seats = [_Seat(batch.game.hands[seat]) for seat in range(rules.players)]
        can_interrupt = threading.current_thread() is threading.main_thread()
        self._seconds = seconds if can_interrupt and hasattr(signal, "setitimer") else None
        self._thinking, self._watch_room = False, watch_room

    @contextmanager
    def watched(self) -> Iterator[None]:
        """While this lasts, a bot that overruns is interrupted."""
        if not self._seconds:
            yield
            return
        before = signal.signal(signal.SIGALRM, self._interrupt)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, before or signal.SIG_DFL)

    def ask(self, phase: int) -> int:
        """The decision of the seat that is asked, as the engine's number."""
        seat = self._seats[self._now.asked]
        if seat.last_view() is not None:
            seat.table, seat.hand = state.Table.allocate(), state.Hand()
        entries.copy_view(seat.table, seat.hand, self._table, seat.true_hand)
        view = View(self._rules, seat.table, seat.hand)
        seat.last_view = weakref.ref(view)
        options = options_for(view, seat.hand)
        if not options:
            return NONE
        given = arguments_for(view, options)
        if is_new := seat.game != self._columns.games:
            seat.player = self._players[self._batch.entrant_at[self._now.asked]]
        seat.player.enter()
        if self._seconds:
            signal.setitimer(signal.ITIMER_REAL, self._seconds, max(self._seconds, 0.05))
        try:
            self._thinking = True
            if is_new:
                self._sit_down(seat)
            choice = seat.player.strategy.function(seat.bot, phase)(view, *given, seat.rng)
        finally:
            self._thinking = False
        if self._watch_room:
            check_room()
        try:
            return checked(self._rules, self._table, seat.true_hand, choice)
        except IllegalMoveError as error:
            raise IllegalAnswerError(f"{FUNCTIONS[phase]}: {error}") from None

    def _sit_down(self, seat: _Seat) -> None:
        if all(other.game != self._columns.games for other in self._seats):
            LoadedBot.forget_games()
        seat.game = self._columns.games
        seat.rng = random.Random(self._batch.minds[self._now.asked].stream.state % 2**64)
        seat.bot = seat.player.strategy.seated(seat.player.parameters)

    def _interrupt(self, number: int, frame: object) -> None:
        if self._thinking:
            raise OutOfTime
