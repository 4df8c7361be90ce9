"""Arithmetic that does not wrap.

Polars keeps an integer's width, sums booleans without a sign, and overflows in silence. So columns
are widened, SQL is reworded to work in wide types, and a polars expression is checked.
"""

import itertools
import operator
import re
from collections.abc import Iterator

import polars as pl
import polars.selectors as cs

_TOKEN = re.compile(
    r"""(?P<gap>\s+|--[^\n]*|/\*.*?\*/)
    |[eE]'(?:\\.|[^'\\])*'|(?:'[^']*')+|(?:"[^"]*")+|`[^`]*`|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$
    |(?:\d+\.?\d*|\.\d+)[eE][-+]?\d+|\w+|//|->|.""",
    re.VERBOSE | re.DOTALL,
)
#: Each operator gets a neutral operand before it, which sets the type that it works in.
_OPERATORS = {
    "+": "+ 0::BIGINT +",
    "-": "+ 0::BIGINT -",
    "*": "* 1::HUGEINT *",
    "/": "/ 1e0 /",  # or a decimal's quotient has only six places
}
#: The same after these functions' first arguments.
_ARGUMENTS = {"sum": "* 1::HUGEINT", "pow": "/ 1e0", "power": "/ 1e0"}
#: After these words a `*` is every column, and a `-` is a sign.
_BEFORE_VALUES = re.compile(
    "select|distinct|all|where|having|qualify|on|by|case|when|then|else|and|or|not|between|"
    "symmetric|from|for|limit|offset"
)
_AFTER_COLUMNS = ("from", ",", "exclude", "except", "ilike", "rename", "replace")


def widened(table: pl.LazyFrame) -> pl.LazyFrame:
    return table.with_columns(cs.integer().cast(pl.Int64))


def wide_sql(sql: str, *, joins_text: bool = False) -> str:
    """`sql` with its sums and products in 128 bits. If it `joins_text` by `+`, that is left."""
    operators = _OPERATORS.keys() - {"+"} if joins_text else _OPERATORS.keys()
    tokens = [found for found in _TOKEN.finditer(sql) if not found["gap"]]
    words = ["", *(token[0].lower() for token in tokens), ""]
    edits: dict[int, str] = {}
    closing: list[str] = []  # for each open bracket, what ends its first argument
    for place, token in enumerate(tokens):
        before, word, after = words[place : place + 3]
        if word in ("(", "["):
            closing.append(_ARGUMENTS.get(before, "") * (word == "("))
        elif word in (",", ")", "]") and closing:
            if closing[-1]:
                edits[place], closing[-1] = f") {closing[-1]}{word}", ""
            if word != ",":
                closing.pop()
        elif word in operators and _is_arithmetic(before, word, after):
            edits[place] = f" {_OPERATORS[word]} "
        opens = word == "(" or (before == "(" and word in ("distinct", "all"))
        if opens and closing[-1] and after not in ("distinct", "all"):
            edits[place] = f"{token[0]} ("
    for place in sorted(edits, reverse=True):
        sql = sql[: tokens[place].start()] + edits[place] + sql[tokens[place].end() :]
    return sql


def _is_arithmetic(before: str, word: str, after: str) -> bool:
    if not re.search(r"""[\w)\]"`]$""", before) or _BEFORE_VALUES.fullmatch(before):
        return False
    return word != "*" or after not in _AFTER_COLUMNS


def overflows(expression: pl.Expr, table: pl.LazyFrame) -> Iterator[pl.Expr]:
    """For each step of integer arithmetic in `expression`, whether it wraps in a row."""
    inputs = expression.meta.pop(schema=table.collect_schema())
    for step in (operator.add, operator.sub, operator.mul, operator.pow) * (len(inputs) == 2):
        for left, right in itertools.permutations(inputs):
            if expression.meta.eq(step(left, right)) and _is_integer(expression, table):
                exact = step(left.cast(pl.Float64), right.cast(pl.Float64))
                yield ~expression.cast(pl.Float64).is_close(exact, rel_tol=1e-6, abs_tol=0.5)
    for operand in inputs:
        yield from overflows(operand, table)


def _is_integer(expression: pl.Expr, table: pl.LazyFrame) -> bool:
    try:
        return table.select(expression).collect_schema().dtypes()[0].is_integer()
    except pl.exceptions.PolarsError:  # it is about a list's elements, not about rows
        return False
