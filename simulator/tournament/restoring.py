"""A run's variants, made again from the copies that it keeps."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from simulator.bots.bot import Bot, distinct
from simulator.bots.copies import (
    edited_since,
    restore_rule_files,
    restore_sources,
    save_bots,
    save_rules,
)
from simulator.bots.entering import as_recorded, plain_bots
from simulator.config.model import Config
from simulator.errors import BadInputError
from simulator.game.rule_files import read_rule_file
from simulator.game.rules import Rules
from simulator.records.manifest import BotEntry, Manifest
from simulator.records.parts import BOTS
from simulator.specs import BotSpec
from simulator.tournament.resume import CannotResumeError
from simulator.tournament.variants import Variant

_EDITED = "{} has been edited or removed since the run began; the run's own copy plays."


def restored_variants(
    path: Path, manifest: Manifest, notify: Callable[[str], None], folder: Path | None
) -> list[Variant]:
    """With the run's own copies of bots and house rules. BadInputError if one has changed.

    Files that only newly added variants name are looked for, also in `folder`, and kept.
    """
    rules, bots = _rules(path, manifest, notify), _bots(path, manifest, notify, folder)
    return [
        Variant(entry.variant, entry.name, its_rules, its_bots, entry.swept, entry.deck_remarks)
        for entry, its_rules, its_bots in zip(manifest.variants, rules, bots, strict=True)
    ]


def _rules(path: Path, manifest: Manifest, notify: Callable[[str], None]) -> list[Rules]:
    files = restore_rule_files(path)
    for origin in filter(None, (entry.path for entry in manifest.house_rules.values())):
        original = None
        with suppress(BadInputError):
            original = read_rule_file(Path(origin))
        if origin not in files and original:
            files[origin] = original
        elif origin in files and files[origin] != original:
            notify(_EDITED.format(origin))
    rules = [entry.parsed_rules().with_files(files.values()) for entry in manifest.variants]
    house_rules = [rule for each in rules for rule in each.house_rules]
    if lost := next((rule for rule in house_rules if rule.file is None), None):
        raise BadInputError(f"cannot resume: the run has no copy of its house rule {lost.name}")
    save_rules(house_rules, path)
    return rules


def _bots(
    path: Path, manifest: Manifest, notify: Callable[[str], None], folder: Path | None
) -> list[tuple[Bot, ...]]:
    copies = restore_sources(path / BOTS)
    specs = list(map(BotSpec.parse, Config.checked(manifest.config).bots))
    plain = plain_bots(specs, copies, folder)
    for edited in dict.fromkeys(each.path for each in copies.values() if edited_since(each)):
        notify(_EDITED.format(edited))
    made: dict[str, Bot] = {}

    def restored(bot: Bot, entry: BotEntry) -> Bot:
        identity = entry.unlearnt or entry.identity
        if (key := repr([entry.name, entry.parameters, identity])) not in made:
            made[key] = as_recorded(bot, entry.name, entry.parameters, identity)
        if made[key].identity != identity:
            raise CannotResumeError(
                f"cannot resume: the bot {entry.name} has changed since schokoly "
                f"{manifest.version} began the run; use that version, or start a new run"
            )
        return made[key]

    if any(len(entry.bots) != len(plain) for entry in manifest.variants):
        raise BadInputError(
            "cannot resume: the config in run.json has other bots than its variants"
        )
    bots = [tuple(map(restored, plain, entry.bots)) for entry in manifest.variants]
    save_bots(distinct(bots), path / BOTS)
    return bots
