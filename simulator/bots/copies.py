"""The copies of users' bots and house rules that a run keeps, to go on with the very same."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from simulator.bots.bot import Bot
from simulator.bots.source import IN_MEMORY, BotSource, Entry, loaded_in
from simulator.errors import BadInputError
from simulator.files import flush, write_file
from simulator.game.house_rules import HouseRule
from simulator.game.rule_files import RuleFile, rule_file
from simulator.game.rules import Rules
from simulator.records.parts import RULES

_INDEX = "index.json"


def copy_folder(source: BotSource, folder: Path) -> Path:
    """Where this bot's files lie, within a run's `bots/`."""
    return folder / _folder_name(source.stem, source.digest)


def save_bots(bots: Iterable[Bot], folder: Path) -> None:
    """Add the files of the bots that are not built in to `folder`. With none, it is not made."""
    _save((source for bot in bots for source in bot.sources if not source.built_in), folder)


def save_rules(rules: Iterable[HouseRule], run: Path) -> None:
    """Likewise for the house rules that are not shipped, in a run's `rules/`."""
    files = {Path(rule.file.path): rule.file.text for rule in rules if rule.file and rule.digest}
    sources = (
        BotSource(
            str(path), path.stem, str(path.parent), Entry(path.name), {path.name: text.encode()}
        )
        for path, text in files.items()
    )
    _save(sources, run / RULES)


def rules_of_run(run: Path, recorded: Iterable[Rules], trust: bool) -> list[Rules]:
    """With `trust`, these can execute the run's own house rules."""
    files = restore_rule_files(run).values() if trust else ()
    return [rules.with_files(files) for rules in recorded]


def restore_rule_files(run: Path) -> dict[str, RuleFile]:
    """What `save_rules` left there, by the original's path. Nothing is run."""
    return {
        path: rule_file(path, b"".join(source.files.values()).decode(errors="replace"))
        for path, source in restore_sources(run / RULES, "house rule").items()
    }


def _save(every: Iterable[BotSource], folder: Path) -> None:
    index = json.loads((folder / _INDEX).read_bytes()) if (folder / _INDEX).exists() else {}
    sources = {source.target: source for source in every if source.target not in index}
    if not sources:
        return
    for target, source in sources.items():
        source.save(copy_folder(source, folder))
        index[target] = _listed(source)
    for path in folder.rglob("*"):  # a run must outlast a power cut
        flush(path)
    write_file(folder / _INDEX, json.dumps(index, indent=2))
    for path in (folder / _INDEX, folder):
        flush(path)


def restore_sources(folder: Path, what: str = "bot") -> dict[str, BotSource]:
    """What `save_bots` left there, by target. Nothing is run."""
    if not folder.exists():
        return {}
    try:
        return {
            target: _restored(
                target, kept, folder / _folder_name(kept["stem"], kept["digest"]), what
            )
            for target, kept in json.loads((folder / _INDEX).read_bytes()).items()
        }
    except BadInputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadInputError(f"the run's copies of its {what}s are damaged: {error}") from None


def _listed(source: BotSource) -> dict[str, Any]:
    return {
        "stem": source.stem,
        "origin": source.origin,
        "entry": asdict(source.entry),
        "files": list(source.files),
        "executable": sorted(source.executable),
        "digest": source.digest,
        "loads": {target: _listed(each) for target, each in source.loads.items()},
    }


def _restored(target: str, kept: dict[str, Any], copy: Path, what: str) -> BotSource:
    source = BotSource(
        target,
        kept["stem"],
        kept["origin"],
        Entry(**kept["entry"]),
        {name: (copy / name).read_bytes() for name in kept["files"]},
        executable=frozenset(kept.get("executable", ())),
        loads={
            text: _restored(text, each, loaded_in(copy, each["digest"]), what)
            for text, each in kept.get("loads", {}).items()
        },
    )
    if source.digest != kept["digest"]:
        raise BadInputError(f"the run's copy of a {what}, {copy}, has been changed")
    return source


def edited_since(source: BotSource) -> bool:
    """Whether any of the original files has changed or gone since this copy was taken."""
    if any(map(edited_since, source.loads.values())):
        return True
    if source.origin == IN_MEMORY:
        return False
    try:
        return any(Path(source.origin, n).read_bytes() != data for n, data in source.files.items())
    except OSError:
        return True


def _folder_name(stem: str, digest: str) -> str:
    return re.sub(r"[^\w-]", "_", f"{stem[:40]}-{digest[:12]}")
