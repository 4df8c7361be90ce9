"""What a house rule's file says of itself, and whether it is a rule at all. Nothing is run."""

import ast
import builtins
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from simulator.engine.core.limits import MAX_PARAMETERS
from simulator.errors import BadInputError, nearest
from simulator.files import read_text

Number = bool | int | float

#: A rule's functions, with what each is given.
FUNCTIONS = {"allowed": "table, move", "points": "table, side"}
#: With these alone, a rule's answers follow from its text and the table.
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
    path: str  # where it was read
    text: str = field(repr=False)
    summary: str = field(compare=False)
    #: For each of FUNCTIONS that it has, the names of that one's parameters.
    takes: dict[str, tuple[str, ...]] = field(compare=False)
    defaults: dict[str, Number] = field(compare=False)
    #: Every attribute that it mentions, which tells what the engine need not work out for it.
    reads: frozenset[str] = field(compare=False)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:12]

    def tree(self) -> ast.Module:
        return _parsed(self.path, self.text)


def read_rule_file(path: Path) -> RuleFile:
    text = read_text(path, "house rule", ".py", "`schokoly rules new NAME` writes one")
    return rule_file(str(path), text)


@lru_cache(maxsize=256)
def rule_file(path: str, text: str) -> RuleFile:
    """BadInputError, with the line, for what no rule may be."""
    tree = _parsed(path, text)
    for node, reason in _faults(tree):
        raise at_line(path, getattr(node, "lineno", None), reason)
    defined = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    takes, defaults = {}, dict[str, Number]()
    for function in (defined[name] for name in FUNCTIONS if name in defined):
        own = dict(_parameters(path, function, tree))
        for name, default in own.items():
            if repr(defaults.setdefault(name, default)) != repr(default):
                raise at_line(path, function.lineno, f"{name} has another default in allowed")
        takes[function.name] = tuple(own)
    if not takes:
        raise at_line(path, None, "it has neither allowed(table, move) nor points(table, side)")
    if len(defaults) > MAX_PARAMETERS:
        raise at_line(path, None, f"a rule has up to {MAX_PARAMETERS} parameters")
    summary = " ".join((ast.get_docstring(tree) or "").partition("\n\n")[0].split())
    reads = frozenset(node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    return RuleFile(path, text, summary, takes, defaults, reads)


def at_line(path: str, line: int | None, reason: str) -> BadInputError:
    return BadInputError(f"house rule {path}{f', line {line}' if line else ''}: {reason}")


def _parsed(path: str, text: str) -> ast.Module:
    """Without any part that runs only as a script, where an author may keep tests."""
    try:
        tree = ast.parse(text, path)
        compile(tree, path, "exec")  # some errors, such as a stray `return`, show only now
    except SyntaxError as error:
        raise at_line(path, error.lineno, error.msg) from None
    except (ValueError, RecursionError, MemoryError):
        raise at_line(path, None, "it is not Python") from None
    tree.body = [
        node
        for node in tree.body
        if not (isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'")
    ]
    return tree


def _faults(tree: ast.Module) -> Iterator[tuple[ast.AST, str]]:
    nodes = sorted(ast.walk(tree), key=lambda node: getattr(node, "lineno", 0))
    bound = set(map(_name_bound, nodes))
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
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
            case ast.Name(id=name) if name not in bound and not _is_offered(name):
                why = "cannot be used in a rule" if hasattr(builtins, name) else "is not defined"
                yield node, f"{name} {why}"
            case ast.FunctionDef(name=name) if name not in used and name not in FUNCTIONS:
                if meant := nearest(name.lower(), FUNCTIONS.keys() - bound):
                    yield node, f"{name} would never be called; did you mean {meant}?"
            case _ if type(node) in _REFUSED:
                yield node, _REFUSED[type(node)]
    for name in FUNCTIONS:
        found = [node for node in tree.body if name in map(_name_bound, _heads(node))]
        if found and not (len(found) == 1 and isinstance(found[0], ast.FunctionDef)):
            yield found[-1], f"{name} must be defined once, by `def {name}({FUNCTIONS[name]})`"


def _heads(node: ast.stmt) -> list[ast.AST]:
    return [node] if isinstance(node, ast.FunctionDef) else list(ast.walk(node))


def _name_bound(node: ast.AST) -> str | None:
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name=name) | ast.arg(arg=name):
            return name
        case ast.alias() | ast.ExceptHandler():
            return getattr(node, "asname", None) or node.name
    return None


def _is_offered(name: str) -> bool:
    built_in = getattr(builtins, name, None)
    return name in _BUILT_INS or (isinstance(built_in, type) and issubclass(built_in, Exception))


def _parameters(
    path: str, function: ast.FunctionDef, tree: ast.Module
) -> Iterator[tuple[str, Number]]:
    """Its arguments after the first two. One whose default is no number cannot be set."""
    given, wanted = function.args, f"{function.name} must take ({FUNCTIONS[function.name]})"
    named = [*given.posonlyargs, *given.args]
    if len(named) < 2 or len(given.posonlyargs) > 2 or given.vararg or given.kwarg:
        raise at_line(path, function.lineno, f"{wanted}, and then any parameters by name")
    constants = {
        ast.unparse(node.targets[0]): node.value for node in tree.body if type(node) is ast.Assign
    }
    defaults = [*[None] * (len(named) - len(given.defaults)), *given.defaults, *given.kw_defaults]
    for name, default in list(zip([*named, *given.kwonlyargs], defaults, strict=True))[2:]:
        try:
            value = ast.literal_eval(
                (default and constants.get(ast.unparse(default), default)) or ""
            )
        except (ValueError, TypeError, SyntaxError):
            reason = f"{name.arg} needs a plain number as its default, as in {name.arg}=1"
            raise at_line(path, name.lineno, reason) from None
        if isinstance(value, Number):
            yield name.arg, value
