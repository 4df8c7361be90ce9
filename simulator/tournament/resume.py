"""What must still hold for a run to go on: its config, its bots and the engine's behaviour."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from simulator import __version__
from simulator.errors import BadInputError
from simulator.game.rules import Rules
from simulator.match.played import ENGINE_BEHAVIOUR
from simulator.records.manifest import BotEntry, Manifest
from simulator.records.writer import BOTS
from simulator.tournament.bots import Bot, edited_since
from simulator.tournament.config import Config, Overrides, load_config, resolve_variants
from simulator.tournament.plan import deals_for, end_deals_at
from simulator.tournament.typed_values import as_toml


def check_engine(manifest: Manifest, doing: str) -> None:
    if manifest.engine_behaviour != ENGINE_BEHAVIOUR:
        raise BadInputError(
            f"cannot {doing}: the engine's behaviour has changed, from {manifest.engine_behaviour} "
            f"in schokoly {manifest.version} to {ENGINE_BEHAVIOUR} in {__version__}; "
            "use the version that began the run"
        )


def apply_config(manifest: Manifest, config_path: Path | None, overrides: Overrides) -> None:
    """Extend the manifest to a larger `games`. Any other difference is BadInputError."""
    stored = Config.checked(manifest.config)
    if stored.seed != manifest.seed:  # or every part would be taken for damaged, and dropped
        raise BadInputError(
            f"cannot resume: run.json has two seeds, {manifest.seed} and {stored.seed}"
        )
    given = load_config(config_path, overrides, default_schedule=stored.schedule, stored=stored)
    before, after = _settings(stored, manifest.command), _settings(given, manifest.command)
    for key in before | after:
        if before.get(key) != after.get(key):
            raise BadInputError(
                f"cannot resume with another config: {key} is {_shown(before.get(key))} in the run "
                f"and {_shown(after.get(key))} here; --resume needs only --out"
            )
    if manifest.command not in ("run", "sweep"):
        if manifest.status != "complete" or given.games != stored.games:
            raise BadInputError(
                f"`schokoly {manifest.command}` chose this run's deals as it went, so it cannot "
                "be resumed or extended; give that command again, with a new --out"
            )
    elif given.games != stored.games:
        if any(deals_for(given.games, entry) < entry.deal_count for entry in manifest.variants):
            raise BadInputError(
                f"cannot resume with fewer games: games is {stored.games:,} in the run and "
                f"{given.games:,} here; --resume needs only --out"
            )
        for entry in manifest.variants:
            end_deals_at(entry, deals_for(given.games, entry))
        manifest.config["games"] = max(stored.games, given.games)


def own_bots(
    path: Path, manifest: Manifest, notify: Callable[[str], None]
) -> list[tuple[Bot, ...]]:
    """Each variant's bots, from the run's own copies. BadInputError if one has changed."""
    config = Config.checked(manifest.config)
    base = resolve_variants(config, base_only=True, copies=path / BOTS)[0].bots
    for source in {bot.source.digest: bot.source for bot in base}.values():
        if not source.built_in and edited_since(source):
            notify(
                f"{source.path} has been edited or removed since the run began; "
                "the run's own copy plays."
            )
    by_name = {bot.name: bot for bot in base}
    made: dict[str, Bot] = {}

    def restored(entry: BotEntry) -> Bot:
        key = json.dumps([entry.name, entry.parameters])
        if key not in made and entry.name in by_name:
            made[key] = by_name[entry.name].with_parameters(entry.parameters)
        if key not in made or made[key].identity != entry.identity:
            raise BadInputError(
                f"cannot resume: the bot {entry.name} has changed since schokoly "
                f"{manifest.version} began the run; use that version, or start a new run"
            )
        return made[key]

    return [tuple(map(restored, entry.bots)) for entry in manifest.variants]


def _settings(config: Config, command: str) -> dict[str, Any]:
    """Whatever decides the rows, but for their number, by dotted key."""
    unused = {"games", "target"} | ({"sweep", "variants"} if command == "run" else set())
    settings = config.model_dump(mode="json", exclude=unused)
    settings["rules"] = Rules.parse(config.rules).settings()
    return dict(_flattened("", settings))


def _flattened(prefix: str, table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened("" if key == "parameters" else f"{prefix}{key}.", value)
        else:
            yield f"{prefix}{key}", value


def _shown(value: object) -> str:
    return "not set" if value is None else as_toml(value)
