"""Inspects a bot's module: which decisions it makes, in what form, and with which parameters."""

import copy
import hashlib
import inspect
import json
from collections.abc import Callable, Mapping
from functools import cached_property
from inspect import Parameter
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.bots.description import Description
from simulator.bots.match.programs import Program
from simulator.bots.parameters import ARGUMENTS, parameter_types
from simulator.engine.core.state import PLACE, Hand, Table
from simulator.engine.kit.batch import IN_PYTHON, USE_DEFAULT, play_batch
from simulator.engine.kit.entries import ALL
from simulator.engine.kit.guests import ask_first_guest
from simulator.engine.kit.mind import MOST_WEIGHTS, Mind
from simulator.engine.native.compiler import CompileError, Notify, address_of
from simulator.engine.native.fingerprints import namespaces_used_by
from simulator.errors import BadInputError
from simulator.game.deciders import Decider
from simulator.game.declarations import CompiledChoice, Parameters, WeightsByRules
from simulator.game.rules import Rules
from simulator.shipped_files import BOTS_WITH_WEIGHTS, STRATEGIES
from simulator.typed_values import json_value

#: The name of a bot's function for each phase, in order, with its arguments in Python.
DECISIONS = {
    "choose_offer": ("view", "offers", "rng"),
    "choose_counter": ("view", "announced", "faces", "rng"),
    "choose_accept": ("view", "announced", "rng"),
    "choose": ("view", "moves", "rng"),
    "choose_colour": ("view", "colours", "rng"),
    "choose_secure": ("view", "tiles", "rng"),
}
FUNCTIONS = tuple(DECISIONS)
_NAMED = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
_UNCALLABLE = (CompiledChoice, classmethod)  # functions that `callable` does not recognise
_ASK_BASE = CompiledChoice(ask_first_guest)  # passes a decision on to the bot's BASE
_has_announced = False


def _announce_compiling(notify: Notify | None) -> Callable[[], None]:
    """Return a callback that tells the user of the wait for the compiler, once per process."""

    def announce() -> None:
        global _has_announced
        if notify and not _has_announced:
            _has_announced = True
            notify("Compiling for this machine. It happens once, and takes up to half a minute.")

    return announce


def prepare_engine(notify: Notify | None = None) -> None:
    """Compile the game loop, or load it from the disk."""
    play_batch.load(_announce_compiling(notify))


class Strategy:
    """A bot's module, checked and ready to compile. Its code is cached under `key`.

    `key` must change whenever the bot's files do.
    """

    def __init__(self, module: ModuleType, key: str) -> None:
        self._module, self._key = module, key
        file = Path(getattr(module, "__file__", None) or "")
        self.takes_fits = file.parent == STRATEGIES and file.stem in BOTS_WITH_WEIGHTS
        self._class = getattr(module, "Bot", None)
        if not inspect.isclass(self._class):
            self._class = None
        owner = self._class or module
        program = getattr(owner, "program", None)
        self.program = program if isinstance(program, Program) else None
        base = getattr(module, "BASE", None)
        self._base = base if isinstance(base, Decider) else None
        own = [getattr(owner, name, None) for name in DECISIONS]
        self._functions = [
            self._inherited(phase, own[PLACE]) if function is None else function
            for phase, function in enumerate(own)
        ]
        self.evaluation = getattr(owner, "evaluate", None)
        declared = getattr(module, "PARAMETERS", None)
        self._declared = declared.declared if isinstance(declared, Parameters) else {}
        weights = getattr(module, "WEIGHTS", None)
        self._weights = weights if isinstance(weights, WeightsByRules) else None
        self._code: list[object] = []  # keeps the compiled functions alive
        self._is_set_up = False
        #: For each phase, a compiled function's address, IN_PYTHON or USE_DEFAULT, once prepared.
        self.deciders: tuple[int, ...] = ()
        self._check_functions(owner)
        self.description = self._describe()

    def parameter_values(self, parameters: Mapping[str, Any]) -> tuple[float, ...]:
        """Return every declared parameter's value, in the order that compiled code reads them."""
        return tuple(parameters.get(name, each.default) for name, each in self._declared.items())

    def weights(self, rules: Rules, learnt: Any) -> NDArray[np.int32]:
        """Return the row that the bot's `WEIGHTS` gives for these rules; empty if it has none."""
        try:
            values = self._weights.function(rules, learnt) if self._weights else ()
            weights = np.ascontiguousarray(values, np.int32).ravel()
        except Exception as error:
            raise BadInputError(f"a bot's WEIGHTS fails: {error!r}") from error
        if len(weights) > MOST_WEIGHTS:
            raise BadInputError(f"a bot has up to {MOST_WEIGHTS:,} weights, not {len(weights):,}")
        return weights

    def prepare(self, notify: Notify | None = None) -> None:
        """Do the work that must not count as thinking time: compile, and run the bot's `setup`."""
        if not self.deciders:
            deciders = tuple(self._address_of(function, notify) for function in self._functions)
            if IN_PYTHON in deciders:
                for function in ALL:
                    function.load(_announce_compiling(notify))
            self.deciders = deciders
        if not self._is_set_up and callable(setup := getattr(self._module, "setup", None)):
            setup()
        self._is_set_up = True

    def is_compiled(self, phase: int) -> bool:
        """Return whether this phase's decision needs no Python."""
        return isinstance(self._functions[phase], CompiledChoice | None)

    def makes(self, phase: int) -> bool:
        """Return whether the bot, or its BASE, has a function for this phase."""
        return self._functions[phase] is not None

    @cached_property
    def evaluator(self) -> int:
        """The address of its compiled `evaluate`, or 0."""
        is_compiled = isinstance(self.evaluation, CompiledChoice)
        return self._address_of(self.evaluation, None, int) if is_compiled else 0

    @cached_property
    def guests(self) -> list[Any]:
        """The loaded bots that its compiled functions call, with any BASE first."""
        compiled = (f for f in (*self._functions, self.evaluation) if isinstance(f, CompiledChoice))
        found = namespaces_used_by(tuple(compiled))
        if _ASK_BASE in self._functions:
            found.insert(0, self._base)
        return list({guest.key: guest for guest in found}.values())

    @property
    def is_all_compiled(self) -> bool:
        return all(map(self.is_compiled, range(len(DECISIONS))))

    def instantiate(self, parameters: Mapping[str, Any]) -> Any:
        """Return a new `Bot` for one seat of one game, or the module if it has no class."""
        # A bot that changes a list it was given must not change the next game.
        return self._class(**copy.deepcopy(dict(parameters))) if self._class else self._module

    def function(self, instance: Any, phase: int) -> Any:
        """Return the Python function for a phase, given what `instantiate` returned."""
        return getattr(instance, FUNCTIONS[phase], None) or self._functions[phase]

    def _describe(self) -> Description:
        arguments = inspect.signature(self._class).parameters.values() if self._class else []
        annotations = {each.name: each.annotation for each in arguments}
        if self._class:
            defaults = {each.name: each.default for each in arguments if each.kind in _NAMED}
        else:
            defaults = {name: each.default for name, each in self._declared.items()}
        takes_any = any(each.kind is each.VAR_KEYWORD for each in arguments)
        if self.program:
            takes_any = self.program.defaults is None
            defaults = {**(self.program.defaults or {}), ARGUMENTS: []}
        name = getattr(self._module, "NAME", None)
        return Description(
            name=None if name is None else str(name),
            summary=(inspect.getdoc(self._module) or "").partition("\n")[0],
            compiled=isinstance(self._functions[PLACE], CompiledChoice),
            parameters={
                key: parameter_types(default, annotations.get(key, ""))
                for key, default in defaults.items()
            },
            defaults={
                key: _plain_default(key, default)
                for key, default in defaults.items()
                if default is not Parameter.empty
            },
            ranges={key: tuple(each) for key, each in self._declared.items()},
            takes_any_parameter=takes_any,
            functions=_function_names(self._module),
            methods=self._class and _function_names(self._class),
            is_program=self.program is not None,
        )

    def _inherited(self, phase: int, choose: object) -> object:
        """Return BASE's function for a phase that the bot leaves out, or None.

        The call stays in compiled code if BASE's function is compiled, and the bot's `choose` is
        not Python.
        """
        if self._base is None or not self._base.makes(phase):
            return None
        if isinstance(choose, CompiledChoice | None) and self._base.is_compiled(phase):
            return _ASK_BASE
        return getattr(self._base, FUNCTIONS[phase])

    def _address_of(self, function: object, notify: Notify | None, *more: type) -> int:
        """Compile a function and return its address; or return IN_PYTHON or USE_DEFAULT."""
        if not isinstance(function, CompiledChoice):
            return USE_DEFAULT if function is None else IN_PYTHON
        try:
            takes, key = (Table, Hand, Mind, *more), "" if function is _ASK_BASE else self._key
            address, code = address_of(function.function, takes, key, _announce_compiling(notify))
        except CompileError as error:
            raise BadInputError(
                f"{function.function.__name__} does not compile: {error}"
            ) from error
        self._code.append(code)
        return address

    def _check_functions(self, owner: object) -> None:
        if self._functions[PLACE] is None:
            where = "its class Bot has no method" if self._class else "it has no function"
            raise BadInputError(f"{where} choose(view, moves, rng)")
        for name, takes in DECISIONS.items():
            function = getattr(owner, name, None)
            if function is None or isinstance(function, CompiledChoice):
                continue
            is_method = self._class and inspect.isfunction(inspect.getattr_static(owner, name))
            arguments = ("self", *takes) if is_method else takes
            try:
                inspect.signature(function).bind(*arguments)
            except TypeError:
                raise BadInputError(f"{name} must take ({', '.join(arguments)})") from None


def _function_names(owner: object) -> tuple[str, ...]:
    members = inspect.getmembers_static(owner)
    return tuple(name for name, each in members if callable(each) or isinstance(each, _UNCALLABLE))


def _plain_default(name: str, default: object) -> Any:
    try:
        return None if default is None else json.loads(json.dumps(json_value(name, default)))
    except (BadInputError, TypeError):
        return repr(default)


class Player(NamedTuple):
    """A strategy with the name and the parameters under which it plays."""

    name: str
    strategy: Strategy
    parameters: Mapping[str, Any]
    enter: Callable[[], None] = lambda: None  # called before each decision in Python
    learnt: Any = None  # the weights that it has learnt for the rules being played

    @property
    def learns(self) -> bool:
        """Whether it takes learnt weights, as only the built-in bots do."""
        return self.strategy.takes_fits and bool(self.parameters.get("learn", True))

    @property
    def key(self) -> int:
        """A hash of its name."""
        digest = hashlib.sha256(self.name.encode(errors="surrogatepass")).digest()
        return int.from_bytes(digest[:8], "little", signed=True)
