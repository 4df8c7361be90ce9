"""Rewrite a house rule so that, compiled, it means what it means in Python.

Numba differs from Python in silence. Each difference is met in one of two ways. Where it depends on
the values, the rewritten code raises, and the engine runs that call in Python. Where it lies in a
construct, the construct is refused: by `rewrite`, or by `CheckedCompiler` if only its types tell.
"""

import ast
from collections.abc import Iterable, Iterator
from typing import Any

from numba import types
from numba.core import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonTypeInference

from simulator.engine.native import arithmetic

#: After so many rounds of a function's loops Python takes over, which can be interrupted.
_MAX_STEPS = 2**22
_PREFIX = "_schokoly_"
_OPERATIONS = (*arithmetic.BINARY.values(), *arithmetic.IN_PLACE.values())
#: The functions that rewritten code calls, by the names under which it looks for them.
HELPERS = {
    _PREFIX + function.__name__: function
    for function in (*_OPERATIONS, arithmetic.negative, arithmetic.python_unless)
}
_REFUSED: dict[type[ast.AST], str] = {
    ast.Try: "it uses try; test the condition with if instead",
    ast.Match: "it uses match; use if and elif instead",
    ast.Delete: "it uses del; build a new list instead",
    ast.Nonlocal: "it uses nonlocal; return the value instead",
    ast.NamedExpr: "it uses :=; assign on a line of its own instead",
    ast.JoinedStr: "compiled code cannot do this with text, except to print it",
}
_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_CONSUMERS = {"all", "any", "enumerate", "list", "max", "min", "set", "sorted", "sum", "zip"}
_IN_ORDER = {"enumerate", "extend", "getiter", "list", "zip"}
_NUMBERS = (types.Boolean, types.Integer, types.Float)
TOO_LARGE = "a compiled whole number must lie within ±2**63"


class NotExactError(Exception):
    """A rule holds a construct that would mean something else once compiled."""

    def __init__(self, line: int | None, reason: str) -> None:
        super().__init__(reason)
        self.line, self.reason = line, reason


def rewrite(tree: ast.Module) -> ast.Module:
    """Return a parsed rule ready to be compiled, or raise NotExactError. This modifies `tree`."""
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    calls = {function.name: _free_names(function) for function in functions}
    for function in functions:
        if function.name in _reached_from(function.name, calls):
            raise NotExactError(function.lineno, f"{function.name} calls itself; use a loop")
        for node, reason in _refusals(function):
            raise NotExactError(getattr(node, "lineno", None), reason)
    for function in functions:
        _add_guards(function)
    return ast.fix_missing_locations(_Rewriter().visit(tree))  # type: ignore[no-any-return]


def _names(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, context)}


def _free_names(scope: ast.AST) -> set[str]:
    """Return the names that a function or a comprehension takes from outside itself."""
    arguments = {each.arg for each in ast.walk(scope) if isinstance(each, ast.arg)}
    return _names(scope, ast.Load) - _names(scope, ast.Store) - arguments


def _reached_from(name: str, calls: dict[str, set[str]]) -> set[str]:
    reached = set[str]()
    new = {name}
    while new := {called for each in new for called in calls.get(each, ())} - reached:
        reached |= new
    return reached


def _refusals(parent: ast.AST) -> Iterator[tuple[ast.AST, str]]:
    called = ast.unparse(parent.func) if isinstance(parent, ast.Call) else ""
    if called == "print" or isinstance(parent, ast.Raise):
        return
    for node in ast.iter_child_nodes(parent):
        match node:
            case _ if type(node) in _REFUSED:
                yield node, _REFUSED[type(node)]
            case ast.Name(id="str"):
                yield node, _REFUSED[ast.JoinedStr]
            case ast.Constant(value=int(value)) if value >= 2**63:
                yield node, TOO_LARGE
            case ast.GeneratorExp() if called not in _CONSUMERS:
                yield node, "a generator can only be passed to sum, any and the like; use a list"
            case ast.Call(func=ast.Name(id="round")) if len(node.args + node.keywords) > 1:
                yield node, "compiled code rounds to digits in its own way; round a multiple"
            case ast.Compare(ops=ops, comparators=others) if any(
                isinstance(op, ast.Is | ast.IsNot) and ast.unparse(other) != "None"
                for op, other in zip(ops, others, strict=True)
            ):
                yield node, "it uses `is` on something other than None; use =="
        yield from _refusals(node)


def _statements(text: str, beside: ast.stmt) -> list[ast.stmt]:
    """Parse some statements, and give them another's line."""
    statements = ast.parse(text).body
    for node in (node for statement in statements for node in ast.walk(statement)):
        ast.copy_location(node, beside)
    return statements


def _add_guards(function: ast.FunctionDef) -> None:
    """Leave a call to Python if it reads a variable that is not set, or loops for very long.

    Compiled, a variable that has not been set holds whatever suits the compiler.
    """
    arguments = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    variables = _names(function, ast.Store) - arguments
    doubted = set[str]()

    def guarded(block: list[ast.stmt], unsure: set[str], emit: bool) -> list[ast.stmt]:
        result = []
        for statement in block:
            read, written = _read_and_written(statement)
            doubted.update(read & unsure)
            checks = (f"{_PREFIX}python_unless({_PREFIX}has_{n})" for n in sorted(read & unsure))
            marks = "\n".join(f"{_PREFIX}has_{name} = True" for name in sorted(written & doubted))
            result += [*_statements("\n".join(checks), statement), statement]
            if isinstance(statement, ast.For | ast.While | ast.If):
                body = guarded(statement.body, unsure - written, emit)
                otherwise = guarded(statement.orelse, unsure, emit)
                if not isinstance(statement, ast.If):
                    marks += f"\n{_PREFIX}steps = {_PREFIX}steps + 1"
                    marks += f"\n{_PREFIX}python_unless({_PREFIX}steps < {_MAX_STEPS})"
                if emit:
                    statement.body = _statements(marks, statement) + body
                    statement.orelse = otherwise
            else:
                result += _statements(marks, statement)
                unsure = unsure - written
        return result

    guarded(function.body, variables, emit=False)  # to learn which variables need a mark
    body = guarded(function.body, variables, emit=True)
    start = [f"{_PREFIX}steps = 0", *(f"{_PREFIX}has_{name} = False" for name in sorted(doubted))]
    function.body = _statements("\n".join(start), function.body[0]) + body


def _read_and_written(statement: ast.stmt) -> tuple[set[str], set[str]]:
    """Return the variables that a statement reads and sets, apart from the blocks within it."""
    parts: list[ast.AST] = [statement]
    if isinstance(statement, ast.For):
        parts = [statement.target, statement.iter]
    elif isinstance(statement, ast.While | ast.If):
        parts = [statement.test]
    read, written = set[str](), set[str]()
    while parts:
        node = parts.pop()
        if isinstance(node, (*_SCOPES, ast.FunctionDef)):
            read |= _free_names(node)
        elif isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else written).add(node.id)
        else:
            parts += ast.iter_child_nodes(node)
    if isinstance(statement, ast.AnnAssign) and statement.value is None:
        return read, set()
    return (read | written if isinstance(statement, ast.AugAssign) else read), written


def _call(function: Any, beside: ast.AST, *arguments: ast.expr) -> ast.expr:
    name = ast.Name(_PREFIX + function.__name__, ast.Load())
    return ast.copy_location(ast.Call(name, list(arguments), []), beside)


class _Rewriter(ast.NodeTransformer):
    """Puts checked arithmetic in place of operators, and rewrites what Numba cannot compile."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        function = arithmetic.BINARY.get(type(node.op))
        is_a_count = isinstance(node.left, ast.Name) and node.left.id.startswith(_PREFIX)
        return _call(function, node, node.left, node.right) if function and not is_a_count else node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Invert):  # Numba's ~True is False
            node.operand = ast.BinOp(node.operand, ast.Add(), ast.Constant(0))
        elif isinstance(node.op, ast.USub) and not isinstance(node.operand, ast.Constant):
            return _call(arithmetic.negative, node, node.operand)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        function, target, first = arithmetic.IN_PLACE.get(type(node.op)), node.target, []
        if function is None:
            return node
        # The parts of `rows[f()][g()]` must be worked out only once.
        for part in ("value", "slice") if isinstance(target, ast.Subscript) else ():
            if not isinstance(getattr(target, part), ast.Name | ast.Slice):
                name = f"{_PREFIX}{part}_{node.lineno}_{node.col_offset}"
                first.append(ast.Assign([ast.Name(name, ast.Store())], getattr(target, part)))
                setattr(target, part, ast.Name(name, ast.Load()))
        before = type(target)(**{**dict(ast.iter_fields(target)), "ctx": ast.Load()})
        assignment = ast.Assign([target], _call(function, node, before, node.value))
        return [ast.copy_location(each, node) for each in (*first, assignment)]

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        self.generic_visit(node)
        return ast.copy_location(ast.ListComp(node.elt, node.generators), node)

    def visit_arguments(self, node: ast.arguments) -> ast.AST:
        node.args += node.kwonlyargs
        node.defaults += (default or ast.Constant(0) for default in node.kw_defaults)
        node.kwonlyargs, node.kw_defaults = [], []
        return node


#: The global under which a rule's functions find the lengths of the lists at the top of its file.
LIST_LENGTHS = f"{_PREFIX}list_lengths"


def _is_narrowed(given: Any, wanted: Any) -> bool:
    """Return whether a value loses something when it is converted to the wanted type."""
    if isinstance(given, types.BaseTuple) and isinstance(wanted, types.BaseTuple):
        return any(map(_is_narrowed, given, wanted))
    given = given.type if isinstance(given, types.Optional) else given
    ranks = [[isinstance(each, kind) for kind in _NUMBERS] for each in (given, wanted)]
    return all(map(any, ranks)) and ranks[0].index(True) > ranks[1].index(True)


def _lengths(values: Iterable[Any]) -> set[int]:
    """Return the lengths of the tuples among some Numba types, at any depth."""
    tuples = [each for each in values if isinstance(each, types.BaseTuple)]
    return {len(each) for each in tuples}.union(*map(_lengths, tuples))


def _operation(node: Any, typemap: Any) -> tuple[str, list[Any]]:
    """Return the name of what a node of Numba's IR does, and the types that it is given.

    A method is named as in `set.pop`, and is not counted as being given its owner.
    """
    name, operands = getattr(node, "op", ""), []
    if isinstance(node, ir.SetItem | ir.StaticSetItem):
        operands = [node.target, getattr(node, "index_var", node.index), node.value]
    elif name in ("binop", "inplace_binop"):
        name, operands = node.fn.__name__, [node.lhs, node.rhs]
    elif name == "getiter":
        operands = [node.value]
    elif name == "call":
        key = getattr(typemap[node.func.name], "typing_key", "")
        name, operands = key[1] if type(key) is tuple else getattr(key, "__name__", key), node.args
        if isinstance(getattr(typemap[node.func.name], "this", None), types.Set):
            name = f"set.{str(name).removeprefix('set.')}"
    return str(name), [typemap[each.name] for each in operands]


def _type_refusals(state: Any) -> Iterator[tuple[Any, str]]:
    lists = state.func_id.func.__globals__.get(LIST_LENGTHS, set())
    for node, signature in state.calltypes.items():
        name, given = _operation(node, state.typemap)
        if signature and any(map(_is_narrowed, given, signature.args)):
            yield node, "compiled code would cut a fraction off here; use // or int(), or 0.0 for 0"
        takes_a_set = any(isinstance(each, types.Set) for each in given)
        if name == "set.pop" or (takes_a_set and name.removeprefix("list.") in _IN_ORDER):
            yield node, "a compiled set has another order; use sorted() on it"
        compared = given[1:] if name == "contains" else given
        if name in ("eq", "ne", "contains", "count", "index") and lists & _lengths(compared):
            yield node, "compiled code cannot tell the lists at the top from tuples; use tuples"


@register_pass(mutates_CFG=False, analysis_only=True)
class _CheckTypes(FunctionPass):  # type: ignore[misc]
    _name = "schokoly_check_types"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, reason in _type_refusals(state):
            raise NotExactError(node.loc.line, reason)
        return False


class CheckedCompiler(CompilerBase):  # type: ignore[misc]
    """Numba's pipeline, which also raises NotExactError for what only the types reveal."""

    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_CheckTypes, NopythonTypeInference)
        pipeline.finalize()
        return [pipeline]
