"""Prepares a stored run to go on: checks it, extends its manifest, and restores its variants."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from simulator.bots.bot import Bot, distinct_by_files
from simulator.bots.copies import restore_rule_files, restore_sources, save_bots, save_rules
from simulator.bots.make import as_recorded, base_bots
from simulator.bots.source import originals_changed
from simulator.config.loading import ConfigSource, Overrides, load_config
from simulator.config.model import Config
from simulator.config.variants import build_rules
from simulator.errors import BadInputError
from simulator.game.rule_files import read_rule_file
from simulator.game.rules import Rules
from simulator.locations import Location
from simulator.records.manifest import (
    FIXED_SIZE_COMMANDS,
    BotEntry,
    Manifest,
    VariantEntry,
    first_problem,
)
from simulator.records.parts import BOTS, Span
from simulator.specs import BotSpec
from simulator.tournament.named_again import Copies
from simulator.tournament.plan import end_deals_at, plan
from simulator.tournament.schedule import variant_schedule
from simulator.tournament.variants import Variant, pack_objects, resolve_variants
from simulator.typed_values import as_toml
from simulator.words import listed

_ONLY_OUT = "--resume needs only --out"
#: These say what a run is for, and change none of its games.
_CAPTIONS = ("title", "note")
_EDITED = "{} has been edited or removed since the run began; the run's own copy plays."


class CannotResumeError(BadInputError):
    """The run is readable, but this release would play or record its games differently."""


def stored_config(manifest: Manifest) -> Config:
    """Return a run's config. Raises BadInputError unless it is complete and valid."""
    try:
        config = Config.model_validate(manifest.config)
    except ValidationError as error:
        raise BadInputError(f"run.json is damaged: config.{first_problem(error)}") from None
    # These are read from the manifest directly, so they cannot rely on defaults or conversion.
    for key in ("seed", "games", "repeats", "move_seconds"):
        if key not in manifest.config or manifest.config[key] != getattr(config, key):
            raise BadInputError(f"run.json is damaged: config.{key} is missing or not a number")
    return config


def extend_to_parts(manifest: Manifest, path: Location, intact: Iterable[Span]) -> int:
    """Extend a manifest that is older than its parts to cover them. Returns the games gained."""
    games_before, entries = manifest.games, manifest.variants
    for span in intact:
        if span.variant >= len(entries) or span.deals.start < entries[span.variant].first_deal:
            raise BadInputError(
                f"cannot resume: {path / 'scores' / span.file_name} holds games of which "
                "run.json knows nothing; put the newer run.json back, or move such parts away"
            )
        entry = entries[span.variant]
        end_deals_at(entry, max(entry.deals.stop, span.deals.stop))
    if manifest.games > games_before and manifest.command in FIXED_SIZE_COMMANDS:
        # The smallest `games` that would have given the longest variant its last deal.
        games = max((e.deal_count - 1) * _counted_per_deal(manifest, e) + 1 for e in entries)
        for entry in entries:
            end_deals_at(entry, _deals_for(manifest, games, entry))
        manifest.config["games"] = min(e.games for e in entries if not e.earlier_bots)
    return manifest.games - games_before


def apply_config(
    manifest: Manifest, path: Location, source: ConfigSource, overrides: Overrides, command: str
) -> Config:
    """Extend the manifest to the games, variants and bots now asked for, and return the new config.

    Raises BadInputError for any other difference from the stored config.
    """
    stored = stored_config(manifest)
    copies = Copies("run", restore_rule_files(path), restore_sources(path / BOTS))
    loaded = load_config(
        source,
        overrides,
        default_schedule=stored.schedule,
        stored=stored,
        as_stored=copies.as_stored,
    )
    given = pack_objects(loaded)
    _check_command(manifest, path, command, extended=given.games != stored.games)
    may_differ = {"games", *_CAPTIONS}
    if command != "tune":  # a tune's targets decided which games it played
        may_differ |= {"target", "metrics", "sweep", "require", "variants"}
    if command == "sweep" and manifest.command in FIXED_SIZE_COMMANDS:
        given = _with_added_bots(stored, given, are_all="bots" not in overrides.keys)
        may_differ.add("bots")
    if difference := first_difference(stored, given, may_differ):
        raise BadInputError(f"cannot resume with another config: {difference}; {_ONLY_OUT}")
    if command in FIXED_SIZE_COMMANDS and manifest.command in FIXED_SIZE_COMMANDS:
        _add_games(manifest, stored, given)
        sweep_difference = first_difference(
            stored, given, {"games", "target", "metrics", *_CAPTIONS}
        )
        # The stored config of a `run` may hold a sweep that it never played.
        may_have_unplayed = manifest.command == "run" and source is not None
        if "sweep" in (command, manifest.command) and (sweep_difference or may_have_unplayed):
            _add_variants(manifest, copies, given, sweep_difference)
    elif given.games < stored.games or (command == "tune" and given.games != stored.games):
        raise BadInputError(f"cannot resume with other games: {_games_differ(stored, given)}")
    manifest.config["games"] = max(stored.games, given.games)
    manifest.config |= {key: text for key in _CAPTIONS if (text := getattr(given, key))}
    if given.stored()["metrics"] != stored.metrics and command != "tune":
        manifest.config["metrics"] = given.stored()["metrics"]
    return given.model_copy(update={"games": manifest.config["games"]})


def _check_command(manifest: Manifest, path: Location, command: str, *, extended: bool) -> None:
    """Refuse another command than the original, unless it only has known deals to play."""
    original = manifest.command
    deals_are_known = original in FIXED_SIZE_COMMANDS or (manifest.resumes_as_run and not extended)
    if command != original and not (command in FIXED_SIZE_COMMANDS and deals_are_known):
        raise BadInputError(
            f"{path} was begun by `schokoly {original}`, and cannot be resumed or extended by "
            f"`{command}`; give --resume to `{original}`"
        )


def _with_added_bots(stored: Config, given: Config, *, are_all: bool) -> Config:
    """Put the new bots after the run's own. `are_all` is for a list that must have those too."""
    if are_all and (lost := [bot for bot in stored.bots if bot not in given.bots]):
        raise BadInputError(
            f"cannot resume with a config that lacks the run's bot {lost[0]}; "
            "a config may only add bots"
        )
    bots = [*stored.bots, *(bot for bot in given.bots if bot not in stored.bots)]
    return Config.checked(given.model_dump() | {"bots": bots}).with_origin(given.origin)


def _add_games(manifest: Manifest, stored: Config, given: Config) -> None:
    stops = [_deals_for(manifest, given.games, entry) for entry in manifest.variants]
    for entry, stop in zip(manifest.variants, stops, strict=True):
        if stop < entry.deal_count:
            raise BadInputError(f"cannot resume with fewer games: {_games_differ(stored, given)}")
        end_deals_at(entry, stop)


def _deals_for(manifest: Manifest, games: int, entry: VariantEntry) -> int:
    return -(-games // _counted_per_deal(manifest, entry))


def _counted_per_deal(manifest: Manifest, entry: VariantEntry) -> int:
    """`games` counts those of the bots that began the run. Later ones play the same deals."""
    if not entry.earlier_bots:
        return entry.games_per_deal
    first_bots = {"bots": entry.bots[: len(manifest.variants[0].bots)], "earlier_bots": 0}
    return variant_schedule(manifest, entry.model_copy(update=first_bots)).games_per_deal


def _add_variants(
    manifest: Manifest, copies: Copies, given: Config, difference: str | None
) -> None:
    """Append the new variants and bots of `given`. The old keep their numbers, and take its names.

    Each variant has an entry for the run's first bots, and one for each time that bots were added.
    """
    config = given.model_copy(update={"games": max(given.games, manifest.config["games"])})
    variants = resolve_variants(config, bot_copies=copies.bots, rule_copies=copies.rules)
    counts = sorted({len(config.bots), *(len(entry.bots) for entry in manifest.variants)})
    new: dict[object, VariantEntry] = {}
    for earlier, count in pairwise([0, *counts]):
        wanted = plan(config, [replace(each, bots=each.bots[:count]) for each in variants], "sweep")
        for entry in wanted.variants:
            entry.earlier_bots = earlier
            entry.games_per_deal = variant_schedule(manifest, entry).games_per_deal
            end_deals_at(entry, _deals_for(manifest, config.games, entry))
            new.setdefault(_variant_key(entry), entry)
    for entry in manifest.variants:
        if (same := new.pop(_variant_key(entry), None)) is None:
            raise BadInputError(
                f"cannot resume with a config that lacks the run's variant {entry.name!r}: "
                f"{difference or 'a bot has changed'}; a config may only add variants"
            )
        entry.name, entry.swept = same.name, same.swept
    manifest.house_rules |= wanted.house_rules
    for entry in new.values():
        manifest.variants.append(entry.model_copy(update={"variant": len(manifest.variants)}))
    manifest.config |= {key: wanted.config[key] for key in ("bots", "sweep", "require", "variants")}
    if new:
        manifest.command = "sweep"


def _variant_key(entry: VariantEntry) -> tuple[object, ...]:
    return entry.parsed_rules(), *(bot.base_identity for bot in entry.bots)


def _games_differ(stored: Config, given: Config) -> str:
    return f"games is {stored.games:,} in the run and {given.games:,} here; {_ONLY_OUT}"


def first_difference(
    stored: Config, given: Config, may_differ: set[str], stored_in: str = "run"
) -> str | None:
    """Describe the first setting that differs, ignoring the top-level keys in `may_differ`."""
    before, after = _flat_settings(stored, may_differ), _flat_settings(given, may_differ)
    for key in before | after:
        values = before.get(key), after.get(key)
        if values[0] != values[1]:
            old, new = ("not set" if value is None else as_toml(value) for value in values)
            return f"{key} is {old} in the {stored_in} and {new} here"
    return None


def _flat_settings(config: Config, ignored: set[str]) -> dict[str, Any]:
    """Return a config's settings by dotted key, with the defaults of all rules filled in."""
    settings = {key: value for key, value in config.stored().items() if key not in ignored}
    house_rules = {"house_rules": sorted(config.rules.get("house_rules", ()))}
    settings["rules"] = build_rules(config.rules, ()).settings() | house_rules
    return dict(_flatten("", settings))


def _flatten(prefix: str, table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            # The keys in `parameters` are complete already, such as "bots.thrifty.price".
            yield from _flatten("" if key == "parameters" else f"{prefix}{key}.", value)
        else:
            yield f"{prefix}{key}", value


def restore_variants(
    path: Location, manifest: Manifest, warn: Callable[[str], None], folder: Path | None
) -> list[Variant]:
    """Rebuild a run's variants from its own copies of bots and house rules.

    A newly added variant may name further files. These are looked for, also in `folder`, and
    copied into the run. Raises CannotResumeError if a built-in bot has changed.
    """
    all_bots = _restore_bots(path, manifest, warn, folder)
    all_rules = _restore_rules(path, manifest, warn)
    return [
        Variant(entry.variant, entry.name, rules, bots, entry.swept, entry.deck_remarks)
        for entry, rules, bots in zip(manifest.variants, all_rules, all_bots, strict=True)
    ]


def _restore_rules(path: Location, manifest: Manifest, warn: Callable[[str], None]) -> list[Rules]:
    files = restore_rule_files(path)
    for origin in filter(None, (entry.path for entry in manifest.house_rules.values())):
        original = None
        with suppress(BadInputError):
            original = read_rule_file(Path(origin))
        if origin not in files and original:
            files[origin] = original
        elif origin in files and files[origin] != original:
            warn(_EDITED.format(origin))
    rules = [entry.parsed_rules().with_files(files.values()) for entry in manifest.variants]
    house_rules = [rule for each in rules for rule in each.house_rules]
    if lost := next((rule for rule in house_rules if rule.file is None), None):
        raise BadInputError(f"cannot resume: the run has no copy of its house rule {lost.name}")
    save_rules(house_rules, path)
    return rules


def _restore_bots(
    path: Location, manifest: Manifest, warn: Callable[[str], None], folder: Path | None
) -> list[tuple[Bot, ...]]:
    copies = restore_sources(path / BOTS)
    specs = list(map(BotSpec.parse, Config.checked(manifest.config).bots))
    configured = base_bots(specs, copies, folder)
    for edited in dict.fromkeys(copy.path for copy in copies.values() if originals_changed(copy)):
        warn(_EDITED.format(edited))
    if max(len(entry.bots) for entry in manifest.variants) != len(configured):
        raise BadInputError(
            "cannot resume: the config in run.json has other bots than its variants"
        )
    cache: dict[str, Bot] = {}  # most variants of a sweep have the same bots

    def restore(bot: Bot, entry: BotEntry) -> Bot:
        key = repr([entry.name, entry.parameters, entry.base_identity])
        if key not in cache:
            cache[key] = as_recorded(bot, entry.name, entry.parameters, entry.base_identity)
        if cache[key].identity != entry.base_identity and cache[key].outside:
            raise CannotResumeError(
                f"cannot resume: the bot {entry.name} has changed, or a file that it depends on "
                f"({listed(cache[key].outside)}); put that back, or start a new run"
            )
        if cache[key].identity != entry.base_identity:
            raise CannotResumeError(
                f"cannot resume: the bot {entry.name} has changed since schokoly "
                f"{manifest.version} began the run; use that version, or start a new run"
            )
        return cache[key]

    bots = [tuple(map(restore, configured, entry.bots)) for entry in manifest.variants]
    save_bots(distinct_by_files(bots), path / BOTS)
    return bots
