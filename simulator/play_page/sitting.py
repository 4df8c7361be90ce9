"""One game after another at one table: whose decision it is, and what the page is shown."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

from simulator.bots.bot import Bot
from simulator.bots.guard import decide_guarded, under_rules
from simulator.bots.match.singly import columns_of
from simulator.errors import BadInputError, SchokolyError
from simulator.game.notation import Offer, Phase, Placement
from simulator.game.played import Fault
from simulator.game.rules import Rules
from simulator.game.transcript import Transcript
from simulator.play_page.position import Position, answers_for, position_of
from simulator.play_page.scorebook import Scorebook
from simulator.progress import printable
from simulator.records.manifest import Aid
from simulator.report.replay.story import ending_of

Waiting = Literal["person", "bot", "cover", "over"]

_AWAITED: dict[Waiting, str] = {
    "person": "a person must decide",
    "bot": "a bot must decide",
    "cover": "the screen must first be passed on",
    "over": "the game is over",
}


class OutOfTurnError(BadInputError):
    """A request that does not fit the game as it now stands."""


class Sitting:
    """Each method takes the `version` of the state that its caller saw.

    One that raises has changed nothing.
    """

    def __init__(
        self, rules: Rules, bots: Mapping[int, Bot], adviser: Bot, book: Scorebook
    ) -> None:
        """`bots` are by seat, and people have the others."""
        self.rules, self.book = rules, book
        self.people = [seat for seat in range(rules.players) if seat not in bots]
        self._bots, self._adviser = bots, adviser
        self._lock, self._version = threading.Lock(), 0
        #: What the page is sent. It is ready even while a bot thinks.
        self.state: dict[str, Any] = {}
        self._deal(0)
        self._publish()

    def answer(self, version: int, phase: Phase, choice: Any) -> None:
        with self._changing(version, "person"):
            before = self._transcript
            answers = under_rules(self.rules, answers_for, before, phase, choice)
            if isinstance(answers, str):
                raise BadInputError(f"that is illegal: {answers}")
            self._go_to(before.plus(*answers))
            if phase not in ("colour", "secure"):  # those are taken back with their placement
                self._takebacks.append(before)

    def refusal(self, version: int, phase: Phase, choice: Any) -> str | None:
        """The rule that a choice would break."""
        with self._holding(version, "person"):
            answers = under_rules(self.rules, answers_for, self._transcript, phase, choice)
        return answers if isinstance(answers, str) else None

    def ask_bot(self, version: int) -> None:
        """Have the bots decide, until a turn ends or a person must."""
        with self._changing(version, "bot"):
            transcript, position, fault = self._transcript, self._position, None
            while (
                not fault and position.turn == self._position.turn and position.seat in self._bots
            ):
                answer = self._decision(self._bots[position.seat], transcript, position)
                if isinstance(answer, Fault):
                    fault = answer
                else:
                    position = self._position_of(transcript := transcript.plus(answer))
            self._go_to(transcript, fault)

    def hint(self, version: int) -> dict[str, Any]:
        with self._changing(version, "person"):
            transcript, position = self._transcript, self._position
            answer, phase = self._decision(self._adviser, transcript, position), position.phase
            if phase == "offer" and answer is None:
                answer, phase = (
                    self._decision(self._adviser, transcript.plus(None), position),
                    "place",
                )
            if isinstance(answer, Fault):
                raise SchokolyError(f"there is no hint: {answer.detail}")
            self._aid.hints.append(position.turn)
        named = answer._asdict() if isinstance(answer, Placement | Offer) else answer
        return {"phase": phase, "choice": named}

    def undo(self, version: int) -> None:
        """Back to before a person's last placement, or step of a trade."""
        with self._changing(version, "person", "bot", "cover"):
            if not self._takebacks:
                raise OutOfTurnError("there is nothing to take back")
            self._go_to(self._takebacks[-1])
            self._takebacks.pop()
            self._aid.undos.append(self._position.turn)

    def uncover(self, version: int) -> None:
        with self._changing(version, "cover"):
            self._viewer: int | None = self._position.seat

    def save(self, version: int) -> None:
        with self._changing(version, "over"):
            self._save()

    def deal_again(self, version: int) -> None:
        with self._changing(version, "over"):
            if self._trouble:
                raise OutOfTurnError("the last game is not saved yet")
            self._deal(self._transcript.deal + 1)

    @property
    def _waiting(self) -> Waiting:
        if self._ending:
            return "over"
        if self._position.seat in self._bots:
            return "bot"
        return "person" if self._position.seat == self._viewer else "cover"

    @contextmanager
    def _holding(self, version: int, *allowed: Waiting) -> Iterator[None]:
        with self._lock:
            if version != self._version:
                raise OutOfTurnError("the game has moved on since then")
            if self._waiting not in allowed:
                raise OutOfTurnError(f"not now: {_AWAITED[self._waiting]}")
            yield

    @contextmanager
    def _changing(self, version: int, *allowed: Waiting) -> Iterator[None]:
        with self._holding(version, *allowed):
            yield
            self._publish()

    def _deal(self, deal: int) -> None:
        self._go_to(Transcript(self.rules, self.book.manifest.seed, deal))
        self._takebacks: list[Transcript] = []
        self._aid, self._trouble = Aid(), ""
        self._viewer = None if self.people[1:] else self.people[0]

    def _position_of(self, transcript: Transcript) -> Position:
        position: Position = under_rules(self.rules, position_of, transcript, self.people)
        return position

    def _go_to(self, transcript: Transcript, fault: Fault | None = None) -> None:
        position, ending = self._position_of(transcript), ""
        if fault or position.phase == "over":
            end = fault.end if fault else "played"
            self._played = under_rules(self.rules, columns_of, transcript, end)
            scores = self.book.rows(transcript.deal, self._played)["scores"].to_pylist()
            ending = ending_of(self.rules, scores, position.turn)
        self._transcript, self._position = transcript, position
        self._fault, self._ending = fault, ending
        if ending:
            self._save()

    def _decision(self, bot: Bot, transcript: Transcript, position: Position) -> object:
        limit = self.book.manifest.config["move_seconds"] if bot is not self._adviser else None
        return decide_guarded(bot, transcript, position.turn, limit)

    def _save(self) -> None:
        try:
            if self.book.games <= self._transcript.deal:
                self.book.save(self._transcript.deal, self._played, self._aid, self._fault)
            self._trouble = ""
        except SchokolyError as error:
            self._trouble = str(error)

    def _publish(self) -> None:
        self._version += 1
        position, waiting = self._position, self._waiting
        viewer = None if waiting == "cover" else self._viewer
        self.state = position.seen[viewer] | {
            "version": self._version,
            "waiting": waiting,
            "viewer": viewer,
            "turn": position.turn,
            "seat": position.seat,
            "phase": position.phase,
            "gameId": self._transcript.deal,
            "canUndo": bool(self._takebacks) and waiting != "over",
            "ending": printable(self._ending),
            "fault": self._fault and list(map(printable, self._fault.detail.split("\n"))),
            "trouble": printable(self._trouble),
        }
