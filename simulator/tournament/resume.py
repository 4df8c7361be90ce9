"""What must still hold for a run to go on: its config and the engine's behaviour."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from simulator import __version__
from simulator.config import Config, Overrides, load_config
from simulator.errors import BadInputError
from simulator.game.rules import Rules
from simulator.match.played import ENGINE_BEHAVIOUR
from simulator.records.manifest import Manifest
from simulator.tournament.plan import deals_for, end_deals_at
from simulator.typed_values import as_toml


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
