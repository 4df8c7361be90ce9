"""Checking a house rule's file, and reading its functions and parameters, without executing it."""

import ast
import builtins
import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path

from simulator.engine.core.limits import MAX_PARAMETERS
from simulator.errors import BadInputError, closest_name
from simulator.files import read_text

Number = bool | int | float

#: The functions that a rule may define, with their arguments.
FUNCTIONS = {
    "allowed": ("table", "move"),
    "points": ("table", "side"),
    "smarties_gained": ("table", "move"),
    "game_over": ("table",),
    "starting_seat": ("table",),
}
#: The only ones that had an effect in a stored run whose copy of a rule does not list its own.
FIRST_FUNCTIONS = ("allowed", "points")
#: A rule may use only these, so that its answers depend on nothing but its text and the table.
_BUILT_INS = frozenset(
    """abs all any bool breakpoint divmod enumerate float int len list max min pow print range
    reversed round set sorted str sum tuple zip""".split()  # noqa: SIM905
)
_REFUSED: dict[type[ast.AST], str] = {
    ast.Global: "a rule remembers nothing from one call to the next, so it has no use for `global`",
    ast.ClassDef: "a rule cannot define a class; use tuples",
    ast.AsyncFunctionDef: "a rule's functions cannot be async",
}


@dataclass(frozen=True)
class RuleFile:
    """A file that has been checked to be a house rule."""

    path: str
    text: str = field(repr=False)
    #: The first paragraph of its docstring.
    summary: str = field(compare=False)
    #: For each of FUNCTIONS that it defines, the names of the parameters that the function takes.
    takes: dict[str, tuple[str, ...]] = field(hash=False)
    defaults: dict[str, Number] = field(compare=False)
    #: Every attribute name in its code. The engine skips computing those that no rule reads.
    reads: frozenset[str] = field(compare=False)
    #: Whether it is a run's copy, which must open even if this release would refuse it as new.
    is_stored: bool = field(default=False, compare=False)

    @property
    def digest(self) -> str:
        """A hash of its text, and of any function that a stored run may have had without effect."""
        later = (name for name in self.takes if name not in FIRST_FUNCTIONS)
        return hashlib.sha256("".join([self.text, *later]).encode()).hexdigest()[:12]

    def tree(self) -> ast.Module:
        return _parse(self.path, self.text)


def read_rule_file(path: Path) -> RuleFile:
    text = read_text(path, "house rule", ".py", "`schokoly rules new NAME` writes one")
    return parse_rule_file(str(path), text)


@lru_cache(maxsize=256)
def parse_rule_file(path: str, text: str, stored: tuple[str, ...] | None = None) -> RuleFile:
    """Check a rule's text. Anything that a rule may not hold is a BadInputError with its line.

    For a run's copy, `stored` names those of FUNCTIONS that the run's games knew.
    """
    tree, functions = _parse(path, text), stored or FUNCTIONS
    unused = () if stored else _never_called(tree)
    if violation := next(chain(_violations(tree, functions), unused), None):
        node, reason = violation
        raise rule_error(path, getattr(node, "lineno", None), reason)
    defined = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    takes: dict[str, tuple[str, ...]] = {}
    defaults: dict[str, Number] = {}
    for function in (defined[name] for name in functions if name in defined):
        parameters = _parameters(path, function, tree)
        for name, default in parameters.items():
            if repr(defaults.setdefault(name, default)) != repr(default):  # 1 is not 1.0
                reason = f"{name} has another default in another function"
                raise rule_error(path, function.lineno, reason)
        takes[function.name] = tuple(parameters)
    if not takes:
        raise rule_error(path, None, f"it has none of {', '.join(map(_heading, FUNCTIONS))}")
    if len(defaults) > MAX_PARAMETERS:
        raise rule_error(path, None, f"a rule has up to {MAX_PARAMETERS} parameters")
    summary = " ".join((ast.get_docstring(tree) or "").partition("\n\n")[0].split())
    reads = frozenset(node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    return RuleFile(path, text, summary, takes, defaults, reads, bool(stored))


def rule_error(path: str, line: int | None, reason: str) -> BadInputError:
    """Return the error for a mistake in a rule's file, at a line if that is known."""
    place = f"{path}, line {line}" if line else path
    return BadInputError(f"house rule {place}: {reason}")


def _parse(path: str, text: str) -> ast.Module:
    """Parse a rule, leaving out `if __name__ == "__main__":`, where its author may keep tests."""
    try:
        tree = ast.parse(text, path)
        compile(tree, path, "exec")  # some errors, such as a stray `return`, show only now
    except SyntaxError as error:
        raise rule_error(path, error.lineno, error.msg) from None
    except (ValueError, RecursionError, MemoryError):
        raise rule_error(path, None, "it is not Python") from None
    tree.body = [
        node
        for node in tree.body
        if not (isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'")
    ]
    return tree


def _violations(tree: ast.Module, functions: Collection[str]) -> Iterator[tuple[ast.AST, str]]:
    """Yield each node that a rule may not hold, with the reason."""
    nodes = sorted(ast.walk(tree), key=lambda node: getattr(node, "lineno", 0))
    bound = set(map(_bound_name, nodes))
    for node in nodes:
        match node:
            case ast.Import(names=names) if {each.name for each in names} != {"math"}:
                yield node, "a rule is one file that can import nothing but math"
            case ast.ImportFrom(module=module) if module != "math" or "*" in ast.unparse(node):
                yield node, "a rule is one file that can import nothing but math, by name"
            case ast.Attribute(attr=name, ctx=context) if not isinstance(context, ast.Load):
                yield node, f"a rule can read the table but not change it, so it cannot set {name}"
            case ast.Attribute(attr=name) if name.startswith("_"):
                yield node, f"{name} is private"
            case ast.Name(id=name) if name not in bound and not _is_allowed_built_in(name):
                why = "cannot be used in a rule" if hasattr(builtins, name) else "is not defined"
                yield node, f"{name} {why}"
            case _ if type(node) in _REFUSED:
                yield node, _REFUSED[type(node)]
    for name in functions:
        found = [node for node in tree.body if _defines(node, name)]
        if found and not (len(found) == 1 and isinstance(found[0], ast.FunctionDef)):
            yield found[-1], f"{name} must be defined once, by `def {_heading(name)}`"


def _never_called(tree: ast.Module) -> Iterator[tuple[ast.AST, str]]:
    """Yield each function that would have no effect, unless it is one of the author's tests."""
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} | FUNCTIONS.keys()
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and not (node.name in used or node.name[:4] == "test"):
            closest = closest_name(node.name.lower(), FUNCTIONS)
            advice = f"did you mean {closest}?" if closest else f"a rule has {', '.join(FUNCTIONS)}"
            yield node, f"{node.name} would never be called; {advice}"


def _heading(function: str) -> str:
    return f"{function}({', '.join(FUNCTIONS[function])})"


def _defines(statement: ast.stmt, name: str) -> bool:
    """Return whether a top-level statement binds this name. A function's locals do not count."""
    if isinstance(statement, ast.FunctionDef):
        return statement.name == name
    return name in map(_bound_name, ast.walk(statement))


def _bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name=name) | ast.arg(arg=name):
            return name
        case ast.alias() | ast.ExceptHandler():
            return getattr(node, "asname", None) or node.name
    return None


def _is_allowed_built_in(name: str) -> bool:
    built_in = getattr(builtins, name, None)
    return name in _BUILT_INS or (isinstance(built_in, type) and issubclass(built_in, Exception))


def _parameters(path: str, function: ast.FunctionDef, tree: ast.Module) -> dict[str, Number]:
    """Return the defaults of the arguments after the fixed ones, if they are numbers or flags.

    A default must be a literal, or the name of a top-level constant that is one.
    """
    args, fixed = function.args, len(FUNCTIONS[function.name])
    positional = [*args.posonlyargs, *args.args]
    if len(positional) < fixed or len(args.posonlyargs) > fixed or args.vararg or args.kwarg:
        wanted = f"{function.name} must take ({', '.join(FUNCTIONS[function.name])})"
        raise rule_error(path, function.lineno, f"{wanted}, and then any parameters by name")
    constants = {
        ast.unparse(node.targets[0]): node.value for node in tree.body if type(node) is ast.Assign
    }
    defaults: dict[ast.arg, ast.expr | None] = dict(
        zip(reversed(positional), reversed(args.defaults), strict=False)
    )
    defaults.update(zip(args.kwonlyargs, args.kw_defaults, strict=True))
    parameters = {}
    for argument in [*positional[fixed:], *args.kwonlyargs]:
        if isinstance(default := defaults.get(argument), ast.Name):
            default = constants.get(default.id)
        try:
            value = ast.literal_eval(default or "")  # no default is a SyntaxError
        except (ValueError, TypeError, SyntaxError):
            reason = f"{argument.arg} needs a plain number as its default, as in {argument.arg}=1"
            raise rule_error(path, argument.lineno, reason) from None
        if isinstance(value, Number):
            parameters[argument.arg] = value
    return parameters
