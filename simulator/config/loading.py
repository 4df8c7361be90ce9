"""Builds one `Config` from a file or a dict, and from the options that override it."""

import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Number
from pathlib import Path
from typing import Any

from simulator.config.keys import Setting
from simulator.config.model import Config, Origin, Schedule
from simulator.config.reading import read_assignment, read_option, read_tables, read_toml
from simulator.config.values import ChangeReader, read_target, read_top_value
from simulator.config.variants import build_rules, changed_rules
from simulator.errors import BadInputError
from simulator.paths import local_path
from simulator.specs import BotSpec, Spec
from simulator.typed_values import as_toml, check_name

#: A config as the user gives it: the path of a TOML file, a dict of the same keys, or nothing.
ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | None

#: A run that is resumed with a config keeps these settings, unless that config gives them.
_INHERITED = {
    "title",
    "note",
    "seed",
    "games",
    "bots",
    "schedule",
    "record",
    "move_seconds",
    "learn",
    "fits",
    "first_fit",
    "metrics",
}


class Overrides:
    """What overrides a config: first `settings`, as `--set` takes them, then top-level `keys`.

    A key that is None is not given. `players` is short for `rules.players`.
    """

    def __init__(self, *, settings: Iterable[str] = (), **keys: Any) -> None:
        self.settings = [settings] if isinstance(settings, str) else list(settings)
        self.keys = {key: value for key, value in keys.items() if value is not None}


def load_config(
    source: ConfigSource,
    overrides: Overrides,
    *,
    default_schedule: Schedule,
    default_bots: Iterable[str] = (),
    stored: Config | None = None,
    as_stored: Callable[[Spec], Spec] = lambda spec: spec,
) -> Config:
    """Read and check a config. The files of its bots and house rules are not opened.

    `stored` is the config of a run that is being resumed. Without a source it is the starting
    point. With one, it only fills in the bots, the seed and the options that the source lacks.
    `as_stored` may rename or refuse each bot and house rule that the source or the overrides name.
    """
    builder = _ConfigBuilder({"schedule": default_schedule, "bots": list(default_bots)}, as_stored)
    if stored is not None:
        builder.fields |= stored.model_dump(include=None if source is None else _INHERITED)
    if isinstance(source, Mapping):
        builder.apply(read_tables(source))
    elif isinstance(source, str | os.PathLike):
        builder.apply_file(local_path(source))
    elif source is not None:
        raise BadInputError(f"a config is a path or a dict, not a {type(source).__name__}")
    for assignment in overrides.settings:
        builder.apply(read_assignment(assignment))
    for name, value in overrides.keys.items():
        builder.apply(read_option(name, value))
    return builder.build()


class _ConfigBuilder:
    """Collects the fields of a `Config`. A later setting overrides an earlier one."""

    def __init__(self, fields: dict[str, Any], as_stored: Callable[[Spec], Spec]) -> None:
        self.fields = fields
        self._as_stored = as_stored
        self._folder: Path | None = None
        self._deck_remarks: dict[str, list[str]] = {}
        self._bot_objects: dict[int, object] = {}

    def apply_file(self, path: Path) -> None:
        tables, self._folder = read_toml(path), path.parent.absolute()
        try:
            self.apply(read_tables(tables), path.parent)
        except BadInputError as error:
            raise BadInputError(f"{path}: {error}") from None

    def apply(self, settings: Iterable[Setting], folder: Path = Path()) -> None:
        """Read each setting's value into its field. Paths are relative to `folder`."""
        changes = ChangeReader(folder, self._deck_remarks, self._as_stored)
        for key, value in settings:
            dotted = ".".join(key)
            match key:
                case ("bots",):
                    self._set_bots(value, folder)
                case (name,):
                    self.fields[name] = read_top_value(name, value)
                case ("rules", *_):
                    change = {dotted: changes.read(dotted, value)}
                    self.fields["rules"] = changed_rules(self._table("rules"), change)
                case ("bots" | "house_rules", *_):
                    self._table("parameters")[dotted] = changes.read(dotted, value)
                case ("sweep", axis):
                    self._table("sweep")[axis] = changes.read_axis(axis, value)
                case ("variants", name, change_key):
                    variant = self._table("variants").setdefault(check_name("variant", name), {})
                    variant[change_key] = changes.read(change_key, value)
                case ("metrics", name):
                    self._table("metrics")[name] = value
                case ("metrics", name, *table):
                    self._table("metrics")[name] = {".".join(table): value}
                case ("target", metric):
                    self._table("target")[metric] = read_target(metric, value)

    def build(self) -> Config:
        config = Config.checked(self.fields)
        build_rules(config.rules, ())  # refuses impossible base rules
        return config.with_origin(Origin(self._folder, self._deck_remarks, self._bot_objects))

    def _table(self, name: str) -> dict[str, Any]:
        table: dict[str, Any] = self.fields.setdefault(name, {})
        return table

    def _set_bots(self, value: object, folder: Path) -> None:
        self.fields["bots"], self._bot_objects = [], {}
        for position, bot in enumerate(value if isinstance(value, list) else [value]):
            if isinstance(bot, Number | list | dict):
                raise BadInputError(f'bots must be a list such as ["greedy"], not {as_toml(value)}')
            if isinstance(bot, str):
                spec = BotSpec.parse(bot).relative_to(folder)
                self.fields["bots"].append(str(self._as_stored(spec)))
            else:
                self.fields["bots"].append("<object>")
                self._bot_objects[position] = bot
