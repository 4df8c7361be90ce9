"""Any executable as a bot: a process for each seat, asked in JSON."""

import json
import random
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

from simulator.bots.match.processes import Process, ProgramError
from simulator.bots.match.python_seats import IllegalAnswerError
from simulator.bots.match.requests import Requests, keys
from simulator.bots.match.shortage import WornOutError
from simulator.game.deciders import Decider, by_default
from simulator.game.game import View


class Program:
    _in_use: ClassVar["weakref.WeakSet[Program]"] = weakref.WeakSet()

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._processes: dict[int, Process] = {}

    @classmethod
    def start_all(cls, seats: int) -> None:
        """Start the processes that are missing, while no bot's clock runs."""
        for program in cls._in_use:
            with suppress(ProgramError):  # it fails again when it is asked
                for seat in range(seats):
                    program.process(seat, afresh=True)

    def setup(self) -> None:
        self.requests = Requests()
        self.process(0, afresh=True)
        self._in_use.add(self)

    def process(self, seat: int, *, afresh: bool) -> Process:
        """With `afresh`, one that has ended is replaced."""
        if seat not in self._processes or (afresh and not self._processes[seat].is_alive):
            self._processes[seat] = Process(self._path)
        return self._processes[seat]

    def dismiss(self, seat: int) -> str:
        return self._processes.pop(seat).stop()


class _Sitting(Decider):
    """A program in one seat of one game."""

    program: Program

    def __init__(self, **parameters: Any) -> None:
        self._keys = [keys({"new_game": new, "parameters": parameters}) for new in (False, True)]
        self._is_new = True

    def _answer(self, view: View, options: Sequence[Any], rng: random.Random) -> Any:
        process = self.program.process(view.seat, afresh=False)
        process.games += self._is_new
        seed, rest = rng.getrandbits(32), self._keys[self._is_new]
        request = self.program.requests.line(view, options, seed, rest)
        self._is_new = False
        try:
            reply = process.ask(request)
        except ProgramError as error:
            self.program.dismiss(view.seat)
            if process.games > 1:
                raise WornOutError(str(error)) from None
            raise
        except BaseException as error:  # its late reply would be taken for the next
            if words := self.program.dismiss(view.seat):
                error.add_note(words.strip())
            raise
        with suppress(ValueError, RecursionError):
            index = json.loads(reply.decode())
            if index is None and view.phase != "place":
                return by_default(view, rng)
            if type(index) is int and 0 <= index < len(options):
                return options[index]
        said = reply.decode(errors="replace").strip()
        raise IllegalAnswerError(
            f"{view.phase}: the program replied {said!r:.200}, and not with an index below "
            f"{len(options)}{self.program.dismiss(view.seat)}"
        )


def module_for(path: Path) -> ModuleType:
    """What stands for a program where a Python bot has its module."""
    module, program = ModuleType(path.stem, "A program."), Program(path)
    vars(module).update(Bot=type("Bot", (_Sitting,), {"program": program}), setup=program.setup)
    return module
