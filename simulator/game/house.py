"""Executes and compiles house rules, and builds the `House` through which the engine calls them."""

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
    FUNCTIONS,
    INTERRUPTED,
    AllowedQuery,
    House,
    RuleActivity,
    RuleFunction,
    this_thread,
)
from simulator.engine.core.limits import MAX_HOUSE_POINTS, MAX_HOUSE_RULES
from simulator.engine.core.state import Question, Table
from simulator.engine.kit.house_rules import wrap_allowed, wrap_effect
from simulator.engine.kit.rule_table import RuleMove, RuleTable
from simulator.engine.native import plain
from simulator.engine.native.compiler import address_of
from simulator.engine.native.rewriting import NotExactError
from simulator.errors import HouseRuleError, unknown
from simulator.game.house_rules import HouseRule, check_runnable
from simulator.game.rule_files import RuleFile, rule_error

#: Shows whether a rule is running. It is in shared memory, so that after a fork the parent can tell
#: a rule that hangs from a bot that hangs.
RULE_ACTIVITY = RuleActivity.from_buffer(mmap.mmap(-1, ctypes.sizeof(RuleActivity)))

#: For each function, the arguments that its adapter passes on, and what it must return.
_SIGNATURES = {
    "allowed": ("table, move", "True or False"),
    "points": (
        "table, side",
        f"a whole number that keeps the side's house points within ±{MAX_HOUSE_POINTS:,}",
    ),
    "smarties_gained": ("table, table.move(table.turn)", "a whole number from 0 up"),
    "game_over": ("table", "True or False"),
    "starting_seat": ("table", "a seat, from 0 to below table.players"),
}
_CELLS = {"kind_at", "height_at", "turn_at", "smartie_at", "rank_at"}
#: The attributes by which a rule can tell one lay, or one stack, of a face from another.
_BY_SPOT = _CELLS | {"x", "y", "left", "right", "top", "bottom", "area", "area_count", "score"}
_Callback = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * 3)
_lock = threading.RLock()


def house_of(rules: tuple[HouseRule, ...]) -> House:
    """Return the engine's `House` for these rules. Raises BadInputError if one cannot be run.

    It is never freed, since any table may hold its address.
    """
    check_runnable(rules)
    with _lock:
        return _house(rules)[0]


def take_rule_failure() -> BaseException | None:
    """Return and clear what a rule last raised in this thread, even if a bot has caught it."""
    return vars(this_thread).pop("failure", None)  # type: ignore[no-any-return]


def points_of(rule: HouseRule, table: RuleTable, side: int) -> int:
    """Return one rule's share of a side's house points, by running the rule in Python."""
    assert rule.file is not None
    row = [dict(rule.parameters)[name] for name in rule.file.takes["points"]]
    return int(_namespace(rule.file, compiled=False)["points_by_row"](table, None, side, row))


@cache
def _house(rules: tuple[HouseRule, ...]) -> tuple[House, list[object]]:
    """Build a `House`, and return it with the callbacks that must live as long as it does."""
    house, callbacks = House(activity=ctypes.addressof(RULE_ACTIVITY)), list[object]()
    for number, rule in enumerate(rules):
        assert rule.file is not None
        _namespace(rule.file, compiled=False)
        reads = rule.file.reads
        for name, takes in rule.file.takes.items():
            which = FUNCTIONS.index(name)
            function = house.functions[MAX_HOUSE_RULES * which + house.count[which]]
            house.count[which] += 1
            if name == "allowed":
                house.allows_by_face |= "pieces" in reads
            else:
                house.by_face |= "pieces" in reads
                house.by_spot |= bool(reads & _BY_SPOT)
                house.reads_cells |= bool(reads & _CELLS)
                house.reads_scores |= "score" in reads
                house.reads_turn |= "turn" in reads
            for at, parameter in enumerate(takes):
                function.parameters[at] = dict(rule.parameters)[parameter]
            callbacks.append(callback := _Callback(partial(_call_in_python, rule, name)))
            function.rule = number
            function.plain = ctypes.cast(callback, ctypes.c_void_p).value or 0
            function.compiled = 0 if rule.uncompiled else _compiled(rule.file, name)[0]
    return house, callbacks


@cache
def _namespace(file: RuleFile, *, compiled: bool) -> dict[str, Any]:
    """Run a rule's file, and return its globals.

    For each function `f` of the rule, an `f_by_row` is added that has the signature `Adapted`.
    """
    # Compiled code is named after its module, and finds it again by that name.
    module = ModuleType(f"schokoly_rule_{file.digest}{'' if compiled else '_plain'}")
    names, tree = vars(sys.modules.setdefault(module.__name__, module)), file.tree()
    linecache.cache[file.path] = len(file.text), None, file.text.splitlines(True), file.path
    names.update(_as_bool=bool, _as_int=int, _as_float=float)
    for name, takes in file.takes.items():
        values = (
            f"{each}=_as_{type(file.defaults[each]).__name__}(row[{at}])"
            for at, each in enumerate(takes)
        )
        call = f"{name}({_SIGNATURES[name][0]}, {', '.join(values)})"
        exec(f"def {name}_by_row(table, move, side, row): return {call}", names)
    with _running_file(file):
        if compiled:
            plain.run_for_compiling(tree, file.path, names)
        else:
            exec(compile(tree, file.path, "exec"), names)
    return names


@contextmanager
def _running_file(file: RuleFile) -> Iterator[None]:
    """Mark a rule as running, and report any exception with its line in the rule's file."""
    RULE_ACTIVITY.working, RULE_ACTIVITY.calls = 1, RULE_ACTIVITY.calls + 1
    try:
        yield
    except NotExactError:
        raise
    except Exception as error:
        raise rule_error(file.path, _line_of(error, file), _describe_error(error)) from error
    finally:
        RULE_ACTIVITY.working = 0


def _engine_adapter(file: RuleFile, name: str, function: Any) -> Callable[..., int]:
    """Wrap one of a rule's functions in the function that the engine calls."""
    if name == "allowed":
        return wrap_allowed(function, "pieces" in file.reads)
    return wrap_effect(function, FUNCTIONS.index(name))


def _query_type(name: str) -> Any:
    return AllowedQuery if name == "allowed" else Question


@cache
def _compiled(file: RuleFile, name: str) -> tuple[int, object]:
    """Return the address of a rule's compiled function, and an object that keeps it alive.

    The address is 0 for a stored rule that only Python can run as it is meant.
    """
    try:
        wrapped = _engine_adapter(file, name, _namespace(file, compiled=True)[f"{name}_by_row"])
        wrapped.__qualname__ = f"{name}_{file.digest}"  # Compiled functions need unique names.
        with plain.plain_errors(file.path):
            return address_of(wrapped, (Table, RuleFunction, _query_type(name)), "", lambda: None)
    except NotExactError as error:
        if file.is_stored:
            return 0, None
        raise rule_error(file.path, error.line, error.reason) from None
    except plain.NotCompilableError as error:
        raise rule_error(file.path, error.line, _explain_compile_error(str(error))) from error


def _explain_compile_error(message: str) -> str:
    """Reword a message of the compiler for the rule's author."""
    for word, kind in (("table", RuleTable), ("move", RuleMove)):
        if (wrong := message.removeprefix(f"{kind.__name__} has no attribute ")) != message:
            names = sorted(n for n in (*vars(kind), *kind.__annotations__) if n[0] != "_")
            return str(unknown(f"attribute of the {word}", wrong, names))
        message = message.replace(kind.__name__, word)
    if "breakpoint" in message:
        message += "; `schokoly rules check --debug` runs it uncompiled"
    return message


def _call_in_python(
    rule: HouseRule, name: str, table: int, function: int, query_address: int
) -> int:
    """Call a rule in Python, for the engine, which passes three addresses.

    The engine does this for an uncompiled rule, and whenever a compiled one has no answer. A
    failure is left for `take_rule_failure`.
    """
    assert rule.file is not None
    file, answers = rule.file, []

    def recording(*arguments: object) -> object:
        answers.append(_namespace(file, compiled=False)[f"{name}_by_row"](*arguments))
        return answers[-1]

    current, query = Table.from_address(table), _query_type(name).from_address(query_address)
    if name == "allowed":
        turn = current.now.placed + query.ahead
    else:
        turn = current.now.placed - 1 + query.is_preview
    failure: BaseException
    try:
        outcome = _engine_adapter(file, name, recording)(
            current, RuleFunction.from_address(function), query
        )
        if outcome != FAILED:
            return outcome
        cause = f"{name} returned {answers[-1]!r:.80}, and must return {_SIGNATURES[name][1]}"
        failure = HouseRuleError(rule.label, turn, cause)
    except Exception as error:
        cause = f"{_describe_error(error)} ({file.path}, line {_line_of(error, file)})"
        failure = HouseRuleError(rule.label, turn, cause)
        failure.__cause__ = error
    except BaseException as error:  # such as Ctrl-C, which ctypes would swallow
        this_thread.failure = error
        return INTERRUPTED
    if name == "allowed" or (query.turn == turn and not query.wanted_kind):
        this_thread.failure = failure
    return FAILED


def _describe_error(error: Exception) -> str:
    return f"{type(error).__name__}: {error!s:.200}".removesuffix(": ")


def _line_of(error: Exception, file: RuleFile) -> int | None:
    frames = traceback.extract_tb(error.__traceback__)
    return next((frame.lineno for frame in reversed(frames) if frame.filename == file.path), None)
