"""What must still hold for a run to go on: its config and the engine's behaviour."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from simulator import __version__
from simulator.config.house_rules import rules_with
from simulator.config.model import Config
from simulator.config.overrides import Overrides, Source, load_config
from simulator.errors import BadInputError
from simulator.records.manifest import ENGINE_BEHAVIOUR, Manifest, VariantEntry
from simulator.records.parts import Span
from simulator.tournament.plan import PLANNED, deals_for, end_deals_at, plan
from simulator.tournament.variants import pack_objects, resolve_variants
from simulator.typed_values import as_toml

_ONLY_OUT = "--resume needs only --out"


class CannotResumeError(BadInputError):
    """The run is readable, but this release would play or record its games differently."""


def check_engine(manifest: Manifest) -> None:
    if manifest.engine_behaviour != ENGINE_BEHAVIOUR:
        raise CannotResumeError(
            f"cannot resume: the engine's behaviour has changed, from {manifest.engine_behaviour} "
            f"in schokoly {manifest.version} to {ENGINE_BEHAVIOUR} in {__version__}; "
            "use the version that began the run"
        )


def stored_config(manifest: Manifest) -> Config:
    """BadInputError if it is not whole and sound, as playing or verifying needs it."""
    try:
        config = Config.model_validate(manifest.config)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        raise BadInputError(f"run.json is damaged: config.{cause}") from None
    for key in ("games", "repeats", "move_seconds"):
        if manifest.config.get(key, ...) != getattr(config, key):
            raise BadInputError(f"run.json is damaged: config.{key} is missing or no number")
    if config.seed != manifest.seed:
        raise BadInputError(f"run.json has two seeds, {manifest.seed} and {config.seed}")
    return config


def revise(
    manifest: Manifest, path: Path, source: Source, overrides: Overrides, command: str
) -> Config:
    """Extend the manifest to more games or more variants. Any other difference is BadInputError."""
    stored = stored_config(manifest)
    given = pack_objects(
        load_config(source, overrides, default_schedule=stored.schedule, stored=stored)
    )
    _check_command(manifest, path, command, extended=given.games != stored.games)
    # A tune's targets decided which games it played. Other runs only carry theirs.
    free = {"games"} if command == "tune" else {"games", "target", "metrics", "sweep", "variants"}
    if difference := difference_in(stored, given, free):
        raise BadInputError(f"cannot resume with another config: {difference}; {_ONLY_OUT}")
    if command in PLANNED and manifest.command in PLANNED:
        _add_games(manifest, stored, given)
        varied = difference_in(stored, given, {"games", "target", "metrics"})
        # The stored config of a `run` may hold a sweep that it never played.
        unplayed = manifest.command == "run" and source is not None
        if "sweep" in (command, manifest.command) and (varied or unplayed):
            _add_variants(manifest, path, given, varied)
    elif given.games < stored.games or (command == "tune" and given.games != stored.games):
        raise BadInputError(f"cannot resume with other games: {_games(stored, given)}")
    manifest.config["games"] = max(stored.games, given.games)
    if given.stored()["metrics"] != stored.metrics and command != "tune":
        manifest.config["metrics"] = given.stored()["metrics"]
    return given.model_copy(update={"games": manifest.config["games"]})


def adopt(manifest: Manifest, path: Path, sound: Iterable[Span]) -> int:
    """Extend a manifest that is older than its parts to all of them. Gives the games gained."""
    before, entries = manifest.games, manifest.variants
    for span in sound:
        if span.variant >= len(entries) or span.deals.start < entries[span.variant].first_deal:
            raise BadInputError(
                f"cannot resume: {path / 'scores' / span.file_name} holds sound games of which "
                "run.json knows nothing; put the newer run.json back, or move such parts away"
            )
        entry = entries[span.variant]
        end_deals_at(entry, max(entry.deals.stop, span.deals.stop))
    if manifest.games > before and manifest.command in PLANNED:
        least = max(entry.games - entry.games_per_deal + 1 for entry in entries)
        for entry in entries:
            end_deals_at(entry, deals_for(least, entry))
        manifest.config["games"] = min(entry.games for entry in entries)
    return manifest.games - before


def _check_command(manifest: Manifest, path: Path, command: str, *, extended: bool) -> None:
    began = manifest.command
    if command not in PLANNED and command != began:
        raise BadInputError(f"{path} was begun by `schokoly {began}`, which also resumes it")
    if command != began and began not in PLANNED and (extended or manifest.status != "complete"):
        raise BadInputError(
            f"`schokoly {began}` chose this run's deals as it went, so it cannot be resumed or "
            f"extended by `{command}`; give --resume to `{began}`"
        )


def _add_games(manifest: Manifest, stored: Config, given: Config) -> None:
    if any(deals_for(given.games, entry) < entry.deal_count for entry in manifest.variants):
        raise BadInputError(f"cannot resume with fewer games: {_games(stored, given)}")
    for entry in manifest.variants:
        end_deals_at(entry, deals_for(given.games, entry))


def _add_variants(manifest: Manifest, path: Path, given: Config, varied: str | None) -> None:
    """The run's variants keep their numbers, and take the names that `given` has for them."""
    games = max(given.games, manifest.config["games"])
    config = given.model_copy(update={"games": games})
    wanted = plan(config, resolve_variants(config, copies=path), "sweep")
    new = {_played_as(entry): entry for entry in wanted.variants}
    for entry in manifest.variants:
        if (same := new.pop(_played_as(entry), None)) is None:
            raise BadInputError(
                f"cannot resume with a config that lacks the run's variant {entry.name!r}: "
                f"{varied or 'a bot has changed'}; a config may only add variants"
            )
        entry.name, entry.swept = same.name, same.swept
    if wanted.house_rules and not manifest.house_columns:
        raise BadInputError(
            f"cannot add house rules to a run of schokoly {manifest.version}, which has no columns "
            "for them; play them into a new run with the same seed, and read both together"
        )
    manifest.house_rules |= wanted.house_rules
    for entry in new.values():
        manifest.variants.append(entry.model_copy(update={"variant": len(manifest.variants)}))
    manifest.config |= {key: wanted.config[key] for key in ("sweep", "variants")}
    manifest.command = "sweep" if new else manifest.command


def _played_as(entry: VariantEntry) -> tuple[object, ...]:
    return entry.parsed_rules(), *(bot.unlearnt or bot.identity for bot in entry.bots)


def _games(stored: Config, given: Config) -> str:
    return f"games is {stored.games:,} in the run and {given.games:,} here; {_ONLY_OUT}"


def difference_in(stored: Config, given: Config, free: set[str]) -> str | None:
    """The first setting that differs, those under the keys `free` aside."""
    before, after = _settings(stored, free), _settings(given, free)
    for key in before | after:
        if before.get(key) != after.get(key):
            return (
                f"{key} is {_shown(before.get(key))} in the run and {_shown(after.get(key))} here"
            )
    return None


def _settings(config: Config, free: set[str]) -> dict[str, Any]:
    settings = {key: value for key, value in config.stored().items() if key not in free}
    written = {"house_rules": sorted(config.rules.get("house_rules", ()))}
    settings["rules"] = rules_with(config.rules, ()).settings() | written
    return dict(_flattened("", settings))


def _flattened(prefix: str, table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened("" if key == "parameters" else f"{prefix}{key}.", value)
        else:
            yield f"{prefix}{key}", value


def _shown(value: object) -> str:
    return "not set" if value is None else as_toml(value)
