"""The game in progress: whose decision it is, who may see a hand, and what the page is sent."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from simulator.bots.match.play import transcript_columns
from simulator.bots.supervise.client import decide_supervised, run_with_rules
from simulator.errors import BadInputError
from simulator.experiments.advice import hint
from simulator.game.choices import IllegalMoveError
from simulator.game.notation import Offer, Phase, Placement
from simulator.game.played import Fault
from simulator.game.recorded import Transcript
from simulator.play_page.game_folder import GameFolder, OpenGame
from simulator.play_page.position import Position, check_choice, position_of
from simulator.records.fits import Fit
from simulator.tournament.fits import with_weights
from simulator.words import printable

Waiting = Literal["person", "bot", "cover", "over"]

_WAITING_FOR: dict[Waiting, str] = {
    "person": "a person must decide",
    "bot": "a bot must decide",
    "cover": "the screen must first be passed on",
    "over": "the game is over",
}


class OutOfTurnError(BadInputError):
    """A request that does not fit the game as it now stands."""


class LiveGame:
    """A folder's open game, which is dealt again after each end.

    Each method takes the `version` of the state that the page last saw, and raises OutOfTurnError
    if that is stale. A change is saved before the page hears of it, and a method that raises has
    changed nothing.
    """

    def __init__(self, folder: GameFolder, fit: Fit | None, notice: str) -> None:
        """`notice` is shown until the first change."""
        self.folder, self.rules = folder, folder.setting.variant.rules
        self._people, self._fit = folder.setting.people, fit
        self._weights = fit.weights if fit else None
        self._bots = {
            seat: with_weights(bot, self._weights) for seat, bot in folder.setting.bots.items()
        }
        self._lock = threading.Lock()
        self._version = secrets.randbelow(2**48)  # so that none from an earlier start fits
        #: The seat whose hand is shown. With several people, only while they keep the screen.
        self._viewer = self._people[0] if len(self._people) == 1 else None
        #: What the page is sent. It can be read without the lock, even while a bot thinks.
        self.state: dict[str, Any] = {}
        try:
            self._go_to(folder.open_game)
        except IllegalMoveError as error:
            raise folder.damaged(str(error)) from None
        self._publish(notice)

    def answer(self, version: int, phase: Phase, choice: Any) -> None:
        with self._changing(version, "person"):
            game, answers = self._game, self._check(phase, choice)
            if isinstance(answers, str):
                raise BadInputError(f"that is not allowed: {answers}")
            if phase not in ("colour", "secure"):  # these are undone with their placement
                game = game.changed(undo_points=(*game.undo_points, len(game.answers)))
            self._go_to(game.changed(answers=(*game.answers, *answers)))

    def refusal(self, version: int, phase: Phase, choice: Any) -> str | None:
        """Return the rule that a choice would break, or None if it is legal."""
        with self._locked(version, "person"):
            answers = self._check(phase, choice)
        return printable(answers) if isinstance(answers, str) else None

    def ask_bot(self, version: int) -> None:
        """Let the bots play until the turn ends or a person must decide."""
        with self._changing(version, "bot"):
            game, position, fault = self._game, self._position, None
            limit, turn = self.folder.setting.config.move_seconds, position.turn
            while not fault and position.turn == turn and position.seat in self._bots:
                bot = self._bots[position.seat]
                answer = decide_supervised(bot, self._transcript(game), turn, limit)
                if isinstance(answer, Fault):
                    fault = answer
                else:
                    game = game.changed(answers=(*game.answers, answer))
                    position = self._position_of(game)
            self._go_to(game, fault)

    def hint(self, version: int) -> None:
        with self._changing(version, "person"):
            if self._hint:
                return
            transcript, aids = self._transcript(self._game), self._game.aids.model_copy(deep=True)
            phase, choice = run_with_rules(self.rules, hint, transcript, self._weights)
            aids.hints.append(self._position.turn)
            self._go_to(self._game.changed(aids=aids))
            choice = choice._asdict() if isinstance(choice, Placement | Offer) else choice
            self._hint: dict[str, Any] | None = {"phase": phase, "choice": choice}

    def undo(self, version: int) -> None:
        """Take back a person's last placement or step of a trade, and everything since."""
        with self._changing(version, "person", "bot", "cover"):
            if not self._game.undo_points:
                raise OutOfTurnError("there is nothing to take back")
            *earlier, last = self._game.undo_points
            game = self._game.changed(
                answers=self._game.answers[:last],
                undo_points=tuple(earlier),
                aids=self._game.aids.model_copy(deep=True),
            )
            game.aids.undos.append(self._position_of(game).turn)
            self._go_to(game)

    def uncover(self, version: int) -> None:
        """Show the hand of the person who must decide, now that they have the screen."""
        with self._changing(version, "cover"):
            self._viewer = self._position.seat

    def deal_again(self, version: int) -> None:
        with self._changing(version, "over"):
            self._go_to(self.folder.open_game)

    @property
    def _waiting(self) -> Waiting:
        if self._ending:
            return "over"
        if self._position.seat in self._bots:
            return "bot"
        return "person" if self._position.seat == self._viewer else "cover"

    @contextmanager
    def _locked(self, version: int, *allowed: Waiting) -> Iterator[None]:
        with self._lock:
            if version != self._version:
                raise OutOfTurnError("the game has moved on since then")
            if self._waiting not in allowed:
                raise OutOfTurnError(f"not now: {_WAITING_FOR[self._waiting]}")
            yield

    @contextmanager
    def _changing(self, version: int, *allowed: Waiting) -> Iterator[None]:
        with self._locked(version, *allowed):
            yield
            self._publish()

    def _transcript(self, game: OpenGame) -> Transcript:
        return Transcript(self.rules, self.folder.manifest.seed, game.deal, game.answers)

    def _position_of(self, game: OpenGame) -> Position:
        transcript = self._transcript(game)
        position: Position = run_with_rules(self.rules, position_of, transcript, self._people)
        return position

    def _check(self, phase: Phase, choice: Any) -> list[object] | str:
        transcript, files = self._transcript(self._game), self.folder.manifest.house_rules
        answers: list[object] | str = run_with_rules(
            self.rules, check_choice, transcript, phase, choice, files
        )
        return answers

    def _go_to(self, game: OpenGame, fault: Fault | None = None) -> None:
        """Save the game, and make it the current one."""
        position, ending = self._position_of(game), None
        if fault or position.phase == "over":
            end = fault.end if fault else "played"
            played = run_with_rules(self.rules, transcript_columns, self._transcript(game), end)
            ending = self.folder.finish(game, played, fault, self._fit)
        else:
            self.folder.keep(game)
        self._game, self._position, self._hint = game, position, None
        self._fault, self._ending = fault, ending
        # Someone who waits for a bot's answer to their own offer keeps the screen.
        at_screen = position.seat_on_turn if position.seat in self._bots else position.seat
        if len(self._people) > 1 and (ending or at_screen != self._viewer):
            self._viewer = None

    def _publish(self, notice: str = "") -> None:
        """Replace `state` with the next version."""
        self._version += 1
        position = self._position
        self.state = position.shown[self._viewer] | {
            "version": self._version,
            "waiting": self._waiting,
            "viewer": self._viewer,
            "turn": position.turn,
            "seat": position.seat,
            "seatOnTurn": position.seat_on_turn,
            "phase": position.phase,
            "hint": self._hint,
            "canUndo": bool(self._game.undo_points) and not self._ending,
            "finished": self.folder.manifest.games,
            "notice": printable(notice),
            "ending": self._ending,
            "fault": self._fault and list(map(printable, self._fault.detail.split("\n"))),
        }
