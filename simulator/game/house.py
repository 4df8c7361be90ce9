"""House rules made ready for the engine: run, compiled, and laid out in a `House`."""

import ctypes
import linecache
import mmap
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from types import ModuleType
from typing import Any

from simulator.engine.core.house import (
    FAILED,
    House,
    Proposals,
    Pulse,
    Reckoning,
    RuleFunction,
    this_thread,
)
from simulator.engine.core.limits import MAX_HOUSE_POINTS
from simulator.engine.core.state import Table
from simulator.engine.kit import rule_calls
from simulator.engine.kit.rule_views import RuleMove, RuleTable
from simulator.engine.native import plain
from simulator.engine.native.compiler import address_of
from simulator.errors import HouseRuleError, unknown
from simulator.game.house_rules import HouseRule, check_runnable
from simulator.game.rule_files import RuleFile, at_line

#: A fork shares it with its parent, which can so tell a rule that hangs from a bot that does.
PULSE = Pulse.from_buffer(mmap.mmap(-1, ctypes.sizeof(Pulse)))

_ABOUT: dict[str, Any] = {"allowed": Proposals, "points": Reckoning}
_WANTED = {
    "allowed": "True or False",
    "points": f"a whole number that keeps the side's house points within ±{MAX_HOUSE_POINTS:,}",
}
_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 3)
_lock = threading.RLock()


def house_of(rules: tuple[HouseRule, ...]) -> House:
    """It is never freed, as any table may hold its address. BadInputError if a rule is unfit."""
    check_runnable(rules)
    with _lock:
        return _house(rules)[0]


def failure_here() -> BaseException | None:
    """What a rule has raised in this thread since this was last asked, even if it was caught."""
    return vars(this_thread).pop("failure", None)  # type: ignore[no-any-return]


def points_of(rule: HouseRule, table: RuleTable, side: int) -> int:
    """One rule's share of the house points, by running it in Python."""
    assert rule.file is not None
    row = [dict(rule.parameters)[name] for name in rule.file.takes["points"]]
    return int(_names(rule.file, False)["points_by_row"](table, side, row))


@cache
def _house(rules: tuple[HouseRule, ...]) -> tuple[House, list[object]]:
    house, kept = House(pulse=ctypes.addressof(PULSE)), list[object]()
    for number, rule in enumerate(rules):
        assert rule.file is not None
        _names(rule.file, False)
        for name, takes in rule.file.takes.items():
            if name == "allowed":
                function, house.forbidding = house.allowed[house.forbidding], house.forbidding + 1
                house.by_face |= "pieces" in rule.file.reads
            else:
                function, house.scoring = house.points[house.scoring], house.scoring + 1
            for at, parameter in enumerate(takes):
                function.parameters[at] = dict(rule.parameters)[parameter]
            kept.append(callback := _Callback(partial(_answer, rule, name)))
            function.rule = number
            function.plain = ctypes.cast(callback, ctypes.c_void_p).value or 0
            function.compiled = 0 if rule.uncompiled else _compiled(rule.file, name)[0]
    return house, kept


@cache
def _names(file: RuleFile, compiled: bool) -> dict[str, Any]:
    """Run the file, and add for each of its functions one that takes the parameters in a row."""
    # Compiled code is named after its module, and finds it again by that name.
    module = ModuleType(f"schokoly_rule_{file.digest}{'' if compiled else '_plain'}")
    names, tree = vars(sys.modules.setdefault(module.__name__, module)), file.tree()
    linecache.cache[file.path] = len(file.text), None, file.text.splitlines(True), file.path
    for name, takes in file.takes.items():
        values = (
            f"{each}={type(file.defaults[each]).__name__}(row[{at}])"
            for at, each in enumerate(takes)
        )
        adapter = f"def {name}_by_row(a, b, row): return {name}(a, b, {', '.join(values)})"
        exec(adapter, names)
    with _running(file):
        if compiled:
            plain.run_for_compiling(tree, file.path, names)
        else:
            exec(compile(tree, file.path, "exec"), names)
    return names


@contextmanager
def _running(file: RuleFile) -> Iterator[None]:
    PULSE.working, PULSE.calls = 1, PULSE.calls + 1
    try:
        yield
    except Exception as error:
        raise at_line(file.path, _line_of(error, file), _told(error)) from error
    finally:
        PULSE.working = 0


def _wrapped(file: RuleFile, name: str, function: Any) -> Callable[..., int]:
    if name == "allowed":
        return rule_calls.sifting(function, "pieces" in file.reads)
    return rule_calls.reckoning(function)


@cache
def _compiled(file: RuleFile, name: str) -> tuple[int, object]:
    wrapped = _wrapped(file, name, _names(file, True)[f"{name}_by_row"])
    wrapped.__qualname__ = f"{name}_{file.digest}"  # no two functions' code may share a name
    try:
        with plain.plain_errors(file.path):
            return address_of(wrapped, (Table, RuleFunction, _ABOUT[name]), "", lambda: None)
    except plain.NotCompilableError as error:
        raise at_line(file.path, error.line, _with_advice(str(error))) from error


def _with_advice(reason: str) -> str:
    for word, kind in (("table", RuleTable), ("move", RuleMove)):
        if (wrong := reason.removeprefix(f"{kind.__name__} has no attribute ")) != reason:
            names = sorted(n for n in (*vars(kind), *kind.__annotations__) if n[0] != "_")
            return str(unknown(f"attribute of the {word}", wrong, names))
        reason = reason.replace(kind.__name__, word)
    return reason + "; `schokoly rules check --debug` runs it uncompiled" * ("breakpoint" in reason)


def _answer(rule: HouseRule, name: str, table: int, function: int, about: int) -> int:
    """Ask in Python. If the compiled function has just failed, this shows where and why."""
    assert rule.file is not None
    file, answers = rule.file, []

    def asked(*arguments: object) -> object:
        answers.append(_names(file, False)[f"{name}_by_row"](*arguments))
        return answers[-1]

    seen, subject = Table.from_address(table), _ABOUT[name].from_address(about)
    turn = seen.now.placed + (subject.ahead if name == "allowed" else -(not subject.face))
    try:
        outcome = _wrapped(file, name, asked)(seen, RuleFunction.from_address(function), subject)
        if outcome != FAILED:
            return outcome
        cause = f"{name} returned {answers[-1]!r:.80}, and must return {_WANTED[name]}"
        this_thread.failure = HouseRuleError(rule.label, turn, cause)
    except Exception as error:
        cause = f"{_told(error)} ({file.path}, line {_line_of(error, file)})"
        this_thread.failure = HouseRuleError(rule.label, turn, cause)
        this_thread.failure.__cause__ = error
    except BaseException as error:  # such as Ctrl-C, which ctypes would swallow
        this_thread.failure = error
    return FAILED


def _told(error: Exception) -> str:
    return f"{type(error).__name__}: {error!s:.200}".removesuffix(": ")


def _line_of(error: Exception, file: RuleFile) -> int | None:
    frames = traceback.extract_tb(error.__traceback__)
    return next((frame.lineno for frame in reversed(frames) if frame.filename == file.path), None)
