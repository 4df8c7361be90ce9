"""The copies of users' bots and house rules that a run or a league keeps, and plays on from.

A folder of copies has one subfolder for each source, and an `index.json` that lists them by target.
Reading it runs none of the code.
"""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from simulator.bots.bot import Bot
from simulator.bots.source import BotSource, Entry, is_private, loaded_copy
from simulator.errors import BadInputError
from simulator.files import flush, write_file
from simulator.game.house_rules import HouseRule
from simulator.game.rule_files import FIRST_FUNCTIONS, RuleFile, parse_rule_file
from simulator.game.rules import Rules
from simulator.locations import Location, edited_folder, local_folder
from simulator.records.parts import RULES

_INDEX = "index.json"
#: What reading a damaged index or copy may raise.
_DAMAGE = (OSError, ValueError, KeyError, TypeError, AttributeError)


def save_bots(bots: Iterable[Bot], folder: Location) -> None:
    """Copy the files of the users' bots into `folder`, which is made only if there are any."""
    with edited_folder(folder) as local:
        _save((source for bot in bots for source in bot.sources if not source.built_in), local)


def save_rules(rules: Iterable[HouseRule], run: Location) -> None:
    """Copy the house rules that are not shipped into the run's `rules/`."""
    files = {Path(rule.file.path): rule.file for rule in rules if rule.file and rule.digest}
    sources = (
        BotSource(
            str(path),
            path.stem,
            str(path.parent),
            Entry(path.name, attribute=" ".join(file.takes)),
            {path.name: file.text.encode()},
            private=frozenset([path.name] if is_private(path) else []),
        )
        for path, file in files.items()
    )
    with edited_folder(run / RULES) as local:
        _save(sources, local)


def restore_sources(folder: Location, what: str = "bot") -> dict[str, BotSource]:
    """Read a folder of copies, by target. Raises BadInputError if one is damaged or changed."""
    if not (folder := local_folder(folder)).exists():
        return {}
    try:
        sources = {}
        for target, record in json.loads((folder / _INDEX).read_bytes()).items():
            copy = folder / folder_name(record["stem"], record["digest"])
            sources[target] = _from_record(target, record, copy, what)
    except BadInputError:
        raise
    except _DAMAGE as error:
        raise BadInputError(f"the run's copies of its {what}s are damaged: {error}") from None
    return sources


def intact_sources(folder: Path) -> dict[str, BotSource]:
    """Read a folder of copies as `restore_sources` does, but leave out those that are damaged."""
    copies = ((target, _if_intact(target, each, folder)) for target, each in _index(folder).items())
    return {target: source for target, source in copies if source}


def restore_rule_files(run: Location) -> dict[str, RuleFile]:
    """Read the run's copies of house rules, by the path of each original."""
    return as_rule_files(restore_sources(run / RULES, "house rule"))


def as_rule_files(copies: dict[str, BotSource]) -> dict[str, RuleFile]:
    return {
        path: parse_rule_file(
            path,
            b"".join(source.files.values()).decode(errors="replace"),
            tuple((source.entry.attribute or "").split()) or FIRST_FUNCTIONS,
        )
        for path, source in copies.items()
    }


def rules_of_run(run: Location, recorded: Iterable[Rules], trust: bool) -> list[Rules]:
    """Return the recorded rules. With `trust`, they can execute the run's own house rules."""
    files = restore_rule_files(run).values() if trust else ()
    return [rules.with_files(files) for rules in recorded]


def copy_folder(source: BotSource, folder: Path) -> Path:
    """Return the subfolder of a folder of copies that holds this source."""
    return folder / folder_name(source.stem, source.digest)


def folder_name(stem: str, digest: str) -> str:
    return re.sub(r"[^\w-]", "_", f"{stem[:40]}-{digest[:12]}")


def _save(sources: Iterable[BotSource], folder: Path) -> None:
    index_file, index, has_changed = folder / _INDEX, _index(folder), False
    for target, source in {source.target: source for source in sources}.items():
        record = _to_record(source)
        # Targets with the same files share a copy, which a write that is cut short would ruin.
        if not _if_intact(target, record, folder):
            source.save(copy_folder(source, folder))
        elif index.get(target, {}).get("digest") == source.digest:
            continue
        index[target], has_changed = record, True
    if not has_changed:
        return
    for path in folder.rglob("*"):  # after a power cut, the index must list only what is there
        flush(path)
    write_file(index_file, json.dumps(index, indent=2))
    flush(index_file)
    flush(folder)


def _index(folder: Path) -> dict[str, Any]:
    """Read the index. If it is lost or damaged, it lists nothing."""
    with suppress(FileNotFoundError, ValueError, TypeError):
        return dict(json.loads((folder / _INDEX).read_bytes()))
    return {}


def _if_intact(target: str, record: dict[str, Any], folder: Path) -> BotSource | None:
    with suppress(*_DAMAGE):
        copy = folder / folder_name(record["stem"], record["digest"])
        return _from_record(target, record, copy, "bot")
    return None


def _to_record(source: BotSource) -> dict[str, Any]:
    return {
        "stem": source.stem,
        "origin": source.origin,
        "entry": asdict(source.entry),
        "files": list(source.files),
        "executable": sorted(source.executable),
        "outside": sorted(source.outside),
        "digest": source.digest,
        "loads": {target: _to_record(each) for target, each in source.loads.items()},
    }


def _from_record(target: str, record: dict[str, Any], copy: Path, what: str) -> BotSource:
    source = BotSource(
        target,
        record["stem"],
        record["origin"],
        Entry(**record["entry"]),
        {name: (copy / name).read_bytes() for name in record["files"]},
        private=frozenset(name for name in record["files"] if is_private(copy / name)),
        # The oldest stored runs have none of these keys.
        executable=frozenset(record.get("executable", ())),
        outside=frozenset(record.get("outside", ())),
        loads={
            text: _from_record(text, each, loaded_copy(copy, each["digest"]), what)
            for text, each in record.get("loads", {}).items()
        },
    )
    if source.digest != record["digest"]:
        raise BadInputError(f"the run's copy of a {what}, {copy}, has been changed")
    return source
