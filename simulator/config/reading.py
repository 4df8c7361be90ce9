"""From a config's bytes, however an editor saved them, to its TOML tables."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from simulator.errors import BadInputError
from simulator.files import read_text
from simulator.typed_values import parse_toml

MAX_DEPTH = 16

#: What word processors and web pages put in place of TOML's own characters.
_TYPOGRAPHY = str.maketrans("“”„‘’−\u00a0\u202f\u2009\u3000", '"""\'\'-    ', "\u200b\ufeff\x1a")
_FENCE = re.compile(r"^```\w*[ \t]*$", re.MULTILINE)  # copied along with a Markdown example
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){{{4 * MAX_DEPTH}}}"""
)
_ONE_FACE = re.compile(
    r"""(?<=[.\s])(["']?)deck\1[ \t]*\.[ \t]*(["']?)([DMW]{4})\2(?=[ \t]*=)""", re.IGNORECASE
)


def read_tables(path: Path) -> dict[str, Any]:
    if path.suffix == ".py":
        raise BadInputError(f"{path} is not a config; did you mean --bot {path}?")
    text = read_text(path, "config", ".toml", "`schokoly init` copies examples")
    if _DEEP_KEY.search(text):
        raise BadInputError(f"{path}: keys are nested more than {MAX_DEPTH} deep")
    try:
        return _parse(text)
    except ValueError as error:
        with suppress(ValueError):
            return _parse(_FENCE.sub("", text).translate(_TYPOGRAPHY))
        raise BadInputError(f"{path} is not TOML: {_explained(str(error), text)}") from None


def check_limits(key: str, value: object, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise BadInputError(f"{key}: values are nested more than {MAX_DEPTH} deep")
    if isinstance(value, int) and abs(value) >= 10**30:
        raise BadInputError(f"{key}: a number has more than 30 digits")
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            check_limits(key, inner, depth + 1)


def _parse(text: str) -> dict[str, Any]:
    tables = parse_toml(text)
    # TOML reads `deck.DDMM = 6` as the table `deck = {DDMM = 6}`. To a designer the first changes
    # one face and the second is a whole deck, so keep the first a single key, as quotes would.
    marked, count = _ONE_FACE.subn(r'"deck.\3"', text)
    with suppress(ValueError):
        return parse_toml(marked) if count else tables
    return tables


def _explained(message: str, text: str) -> str:
    """The parser's message, with the line that it is about and the likely mend."""
    if not (place := re.search(r"line (\d+)", message)):
        if "end of document" not in message:
            return message
        line = text.rstrip().rpartition("\n")[2]
        message = message.replace("end of document", f"line {text.rstrip().count(chr(10)) + 1}")
    else:
        line = text.split("\n")[int(place[1]) - 1]
    advice = ""
    if "\\" in line:
        advice = "; write paths with /"
    elif re.search(r"\b(True|False|TRUE|FALSE)\b", line):
        advice = "; write true and false in lower case"
    elif "overwrite" in message or "twice" in message:
        advice = "; it is given twice"
    elif re.search(r"[=\[,]\s*[^\W\d]|=\s*[\d.,]+[kKmM,]", line):
        advice = "; text needs quotes"
    return f"{message}: {line.strip()[:80]!r}{advice}"
