"""Functions that were surely meant to be called by the game, and never will be."""

import difflib
import re
from collections.abc import Iterator

from simulator.bots.loading import Description
from simulator.bots.source import BotSource, code_among

_VERBS = "choose|chose|chooses|choice|pick|select|decide|on"
#: What an author may call each decision, after the verb.
_WORDS = {
    "choose_colour": ["colour", "color"],
    "choose_secure": ["secure", "securing", "smartie"],
    "choose_offer": ["offer", "trade", "trading"],
    "choose_counter": ["counter", "counteroffer"],
    "choose_accept": ["accept", "acceptance"],
}


def near_misses(source: BotSource, description: Description) -> Iterator[str]:
    """A sentence for each. One that the bot's own code mentions is a helper, and harmless."""
    functions, methods = description.functions, description.methods
    deciders = functions if methods is None else methods
    for name in dict.fromkeys((*(methods or ()), *functions)):
        if (meant := _meant_by(name)) is None or _is_used(name, source):
            continue
        if meant == "setup" and meant not in functions:
            yield f"{name} is never called; a function setup(), outside any class, would be"
        elif meant != "setup" and meant not in deciders:
            mend = f"did you mean {meant}?" if name in deciders else f"{meant} must be a method"
            yield f"{name} is never called; {mend}"


def _meant_by(name: str) -> str | None:
    letters = name.lower().replace("_", "")
    if letters == "setup":
        return "setup"
    if letters in ("acceptoffer", "accepttrade", "counteroffer"):
        return "choose_counter" if letters[0] == "c" else "choose_accept"
    if found := re.fullmatch(rf"(?:{_VERBS})(\w+?)s?", letters):
        meanings = {word: meant for meant, words in _WORDS.items() for word in words}
        if nearest := difflib.get_close_matches(found[1], meanings, n=1, cutoff=0.78):
            return meanings[nearest[0]]
    return None


def _is_used(name: str, source: BotSource) -> bool:
    mention = re.compile(rb"(?m)^[^#\n]*(?<!def )\b%b\b" % name.encode())
    code = (source.files[file] for file in code_among(source.files, source.origin))
    return any(map(mention.search, code))
