"""The game in progress: whose decision it is, what the page shows, and saving it at its end."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from simulator.bots.bot import Bot
from simulator.bots.match.play import transcript_columns
from simulator.bots.supervise.client import decide_supervised, run_with_rules
from simulator.config.model import Config
from simulator.errors import BadInputError, SchokolyError
from simulator.game.notation import Offer, Phase, Placement
from simulator.game.played import Fault, PlayedGames
from simulator.game.recorded import Transcript
from simulator.game.rules import Rules
from simulator.play_page.position import Position, check_choice, position_of
from simulator.records.fits import Fit, save_fits
from simulator.records.manifest import Forfeit, HintsAndUndos
from simulator.records.parquet import moves_table, scores_table
from simulator.records.parts import Span
from simulator.records.writer import RunWriter
from simulator.report.replay.game import describe_ending
from simulator.tournament.plan import end_deals_at, plan
from simulator.tournament.schedule import variant_schedule
from simulator.tournament.tournament import create_run
from simulator.tournament.variants import Variant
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


class Recorder:
    """Saves finished games into one run, which is created when the first game ends."""

    def __init__(
        self,
        path: Path,
        config: Config,
        variant: Variant,
        seating: Sequence[str],
        fit: Fit | None,
    ) -> None:
        self.path, self.games = path, 0
        self._variant, self._fit = variant, fit
        self.manifest = plan(config, [variant], "play", [range(0)], seating)
        self._writer: RunWriter | None = None
        self._lock = threading.Lock()

    def tables(self, deal: int, played: PlayedGames) -> dict[str, Any]:
        """Return a game's `scores` and `moves` tables. Its id is the number of its deal."""
        entry = self.manifest.variants[0]
        schedule = variant_schedule(self.manifest, entry)
        game = schedule.games(self._variant.rules, entry, range(deal, deal + 1))
        return {"scores": scores_table(game, played), "moves": moves_table(game, played)}

    def save(self, deal: int, played: PlayedGames, aid: HintsAndUndos, fault: Fault | None) -> None:
        """Save a game. After a SchokolyError, this may be called again for the same game."""
        manifest, entry = self.manifest, self.manifest.variants[0]
        with self._lock:
            self._writer = self._writer or create_run(self.path, manifest, [self._variant])
            if self._fit and entry.learns and not entry.fits:
                entry.add_fit(0, save_fits([self._fit], self.path)[0], self._fit.beaten_by)
            end_deals_at(entry, deal + 1)
            manifest.status, manifest.config["games"] = "complete", deal + 1
            manifest.aids[str(deal)] = aid
            if fault and entry.seating:
                forfeit = Forfeit(game_id=deal, turn=fault.turn, end=fault.end, detail=fault.detail)
                manifest.first_forfeits.setdefault(entry.seating[fault.seat], forfeit)
                manifest.time_limit_struck |= fault.end == "timeout"
            self._writer.save_manifest()
            self._writer.commit_tables(Span(0, range(deal, deal + 1)), self.tables(deal, played))
            self._writer.flush()
            self.games = deal + 1

    def close(self) -> None:
        """Wait for any save in progress, and keep the lock so that no other can start."""
        self._lock.acquire()
        if self._writer:
            self._writer.close()


class LiveGame:
    """The current game, which is dealt again after each end.

    Each method takes the `version` of the state that the page last saw, and raises OutOfTurnError
    if that is stale. A method that raises has changed nothing.
    """

    def __init__(
        self, rules: Rules, bots: Mapping[int, Bot], hint_bot: Bot, recorder: Recorder
    ) -> None:
        """`bots` maps seats to bots. People have the other seats."""
        self.rules, self.recorder = rules, recorder
        self.people = [seat for seat in range(rules.players) if seat not in bots]
        self._bots, self._hint_bot = bots, hint_bot
        self._lock, self._version = threading.Lock(), 0
        #: What the page is sent. It can be read without the lock, even while a bot thinks.
        self.state: dict[str, Any] = {}
        self._deal(0)
        self._publish()

    def answer(self, version: int, phase: Phase, choice: Any) -> None:
        with self._changing(version, "person"):
            before = self._transcript
            answers = run_with_rules(self.rules, check_choice, before, phase, choice)
            if isinstance(answers, str):
                raise BadInputError(f"that is illegal: {answers}")
            self._go_to(before.plus(*answers))
            if phase not in ("colour", "secure"):  # these are undone with their placement
                self._undo_stack.append(before)

    def refusal(self, version: int, phase: Phase, choice: Any) -> str | None:
        """Return the rule that a choice would break, or None if it is legal."""
        with self._locked(version, "person"):
            answers = run_with_rules(self.rules, check_choice, self._transcript, phase, choice)
        return answers if isinstance(answers, str) else None

    def ask_bot(self, version: int) -> None:
        """Let the bots play until the turn ends or a person must decide."""
        with self._changing(version, "bot"):
            transcript, position, fault = self._transcript, self._position, None
            while (
                not fault and position.turn == self._position.turn and position.seat in self._bots
            ):
                answer = self._ask(self._bots[position.seat], transcript, position)
                if isinstance(answer, Fault):
                    fault = answer
                else:
                    transcript = transcript.plus(answer)
                    position = self._position_of(transcript)
            self._go_to(transcript, fault)

    def hint(self, version: int) -> dict[str, Any]:
        with self._changing(version, "person"):
            transcript, position = self._transcript, self._position
            answer, phase = self._ask(self._hint_bot, transcript, position), position.phase
            if phase == "offer" and answer is None:  # it would not trade, so show its placement
                phase = "place"
                answer = self._ask(self._hint_bot, transcript.plus(None), position)
            if isinstance(answer, Fault):
                raise SchokolyError(f"there is no hint: {answer.detail}")
            self._aid.hints.append(position.turn)
        choice = answer._asdict() if isinstance(answer, Placement | Offer) else answer
        return {"phase": phase, "choice": choice}

    def undo(self, version: int) -> None:
        """Take back a person's last placement or step of a trade, and everything since."""
        with self._changing(version, "person", "bot", "cover"):
            if not self._undo_stack:
                raise OutOfTurnError("there is nothing to take back")
            self._go_to(self._undo_stack[-1])
            self._undo_stack.pop()
            self._aid.undos.append(self._position.turn)

    def uncover(self, version: int) -> None:
        """Show the hand of the person who must decide, now that they have the screen."""
        with self._changing(version, "cover"):
            self._viewer: int | None = self._position.seat

    def save(self, version: int) -> None:
        """Try again to save a finished game, after that has failed."""
        with self._changing(version, "over"):
            self._save()

    def deal_again(self, version: int) -> None:
        with self._changing(version, "over"):
            if self._save_error:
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

    def _deal(self, deal: int) -> None:
        self._go_to(Transcript(self.rules, self.recorder.manifest.seed, deal))
        self._undo_stack: list[Transcript] = []
        self._aid, self._save_error = HintsAndUndos(), ""
        self._viewer = self.people[0] if len(self.people) == 1 else None

    def _position_of(self, transcript: Transcript) -> Position:
        position: Position = run_with_rules(self.rules, position_of, transcript, self.people)
        return position

    def _go_to(self, transcript: Transcript, fault: Fault | None = None) -> None:
        position, ending = self._position_of(transcript), ""
        if fault or position.phase == "over":
            end = fault.end if fault else "played"
            self._played = run_with_rules(self.rules, transcript_columns, transcript, end)
            scores = self.recorder.tables(transcript.deal, self._played)["scores"].to_pylist()
            ending = describe_ending(self.rules, scores, position.turn)
        self._transcript, self._position = transcript, position
        self._fault, self._ending = fault, ending
        if ending:
            self._save()

    def _ask(self, bot: Bot, transcript: Transcript, position: Position) -> object:
        limit = self.recorder.manifest.config["move_seconds"] if bot is not self._hint_bot else None
        return decide_supervised(bot, transcript, position.turn, limit)

    def _save(self) -> None:
        try:
            if self.recorder.games <= self._transcript.deal:
                self.recorder.save(self._transcript.deal, self._played, self._aid, self._fault)
            self._save_error = ""
        except SchokolyError as error:
            self._save_error = str(error)

    def _publish(self) -> None:
        """Replace `state` with the next version."""
        self._version += 1
        position, waiting = self._position, self._waiting
        viewer = None if waiting == "cover" else self._viewer
        self.state = position.shown[viewer] | {
            "version": self._version,
            "waiting": waiting,
            "viewer": viewer,
            "turn": position.turn,
            "seat": position.seat,
            "phase": position.phase,
            "gameId": self._transcript.deal,
            "canUndo": bool(self._undo_stack) and waiting != "over",
            "ending": printable(self._ending),
            "fault": self._fault and list(map(printable, self._fault.detail.split("\n"))),
            "trouble": printable(self._save_error),
        }
