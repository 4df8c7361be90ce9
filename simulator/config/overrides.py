"""One config from a file or a dict, and from what overrides that."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from simulator.config.house_rules import rules_with
from simulator.config.keys import RANGE_KEYS, Key, settings_in, split_key, word
from simulator.config.model import Config, Schedule
from simulator.config.python_values import as_written
from simulator.config.reading import check_limits, read_tables
from simulator.config.values import Origin, axis_values, change_value, single_value, target_value
from simulator.config.variants import changed_rules
from simulator.errors import BadInputError
from simulator.specs import BotSpec
from simulator.typed_values import as_toml, check_name, parse_value

#: A config as the user has it: a TOML file, or its tables.
Source = str | os.PathLike[str] | Mapping[str, Any] | None

_LIST = re.compile(r"\[[^][]*\]")
_KEPT = {"seed", "games", "bots", "schedule", "record", "move_seconds", "learn", "metrics"}


class Overrides:
    """What overrides a config: `settings`, as `--set` takes them, and then top-level `keys`.

    A key that is None is not given. Numbers may be text, such as "1M", and `players` is short for
    that rule.
    """

    def __init__(self, *, settings: Iterable[str] = (), **keys: Any) -> None:
        self.settings = [settings] if isinstance(settings, str) else list(settings)
        self.keys = {key: value for key, value in keys.items() if value is not None}


def load_config(
    source: Source,
    overrides: Overrides,
    *,
    default_schedule: Schedule,
    default_bots: Iterable[str] = (),
    stored: Config | None = None,
) -> Config:
    """Read and check a config. Its bots are not looked for until `resolve_variants`.

    `stored` is the config of a run that is being resumed. Without a source it is the starting
    point; with one it supplies only the seed, the games and the options that the source leaves out.
    """
    settings: dict[str, Any] = {"schedule": default_schedule, "bots": list(default_bots)}
    if stored is not None:
        settings |= stored.model_dump(include=None if source is None else _KEPT)
    if isinstance(source, Mapping):
        given = {key: value for key, value in source.items() if value is not None}
        _apply(settings, _in_file(as_written("the config", given)), Path())
    elif isinstance(source, str | os.PathLike):
        tables = read_tables(path := Path(source).expanduser())
        settings["folder"] = path.parent
        try:
            _apply(settings, _in_file(tables), path.parent)
        except BadInputError as error:
            raise BadInputError(f"{path}: {error}") from None
    elif source is not None:
        raise BadInputError(f"a config is a path or a dict, not a {type(source).__name__}")
    for text in overrides.settings:
        for setting in _in_setting(text):
            _apply(settings, [setting], Path())
    for key, value in overrides.keys.items():
        check_limits(key, value := as_written(key, value))
        written = ("rules", key) if key == "players" else split_key(key)
        _apply(settings, settings_in(written, value), Path())
    config = Config.checked(settings)
    rules_with(config.rules, ())
    return config


def _in_file(tables: dict[str, Any]) -> list[tuple[Key, Any]]:
    check_limits("the config", tables)
    settings: dict[Key, Any] = {}
    for key, value in settings_in((), tables):
        if key in settings:
            raise BadInputError(f"{'.'.join(key)} is given twice")
        settings[key] = value
    faces = {key[2]: settings.pop(key) for key in list(settings) if _is_face(key)}
    if faces and ("rules", "deck") not in settings:  # with no deck to change, they are the deck
        if len(faces) < 3:
            face = next(iter(faces))
            raise BadInputError(
                f'rules.deck.{face} is ambiguous: add deck = "standard" and put "deck.{face}" in '
                "quotes to change that deck, or list a whole deck under [rules.deck]"
            )
        return [*settings.items(), (("rules", "deck"), faces)]
    return [*settings.items(), *((("rules", "deck", face), n) for face, n in faces.items())]


def _in_setting(text: str) -> Iterator[tuple[Key, Any]]:
    pair = re.fullmatch(r"""((?:"[^"]*"|'[^']*'|[^="'])+)=(.*\S.*)""", str(text), re.DOTALL)
    if not pair:
        raise BadInputError(f"--set takes KEY=VALUE, as in rules.players=3, not {text!r}")
    key, value = split_key(pair[1]), parse_value(pair[2])
    check_limits(pair[1], value)
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        value = _bare_list(value)
    # A key in quotes is a dotted key too. Only a variant's name keeps its dots.
    named = 2 if word(key[0]) == "variants" else 0
    parts = (part for quoted in key[named:] for part in split_key(quoted))
    return settings_in((*key[:named], *parts), value)


def _bare_list(text: str) -> Any:
    """A list, or a list of lists, whose quotes the shell has eaten."""
    inner = text[1:-1]
    if re.fullmatch(r"\s*(\[[^][]*\]\s*,?\s*)+", inner):
        return [_bare_list(each) if each[1:-1].strip() else [] for each in _LIST.findall(inner)]
    return [parse_value(item) for item in inner.split(",")]


def _apply(settings: dict[str, Any], given: Iterable[tuple[Key, Any]], folder: Path) -> None:
    """Put settings in their places. Paths among them are relative to `folder`."""
    ranges: dict[str, dict[str, Any]] = {}
    origin = Origin(folder, settings.setdefault("deck_remarks", {}))
    for key, value in given:
        change = ".".join(key[2:] if key[0] == "variants" else key[1:])
        match key:
            case ("bots",):
                settings["bots"], settings["objects"] = _bots(value, folder)
            case (name,):
                settings[name] = single_value(name, value)
            case ("rules", *_):
                changes = {f"rules.{change}": change_value(f"rules.{change}", value, origin)}
                settings["rules"] = changed_rules(settings.get("rules", {}), changes)
            case ("bots" | "house_rules", *_):
                changes = {".".join(key): change_value(".".join(key), value, origin)}
                settings.setdefault("parameters", {}).update(changes)
            case ("sweep", "rules", *axis, end) if end in RANGE_KEYS:
                ranges.setdefault(".".join(["rules", *axis]), {})[end] = value
            case ("sweep", *_):
                settings.setdefault("sweep", {})[change] = axis_values(change, value, origin)
            case ("variants", name, *_):
                variant = settings.setdefault("variants", {}).setdefault(
                    check_name("variant", name), {}
                )
                variant[change] = change_value(change, value, origin)
            case ("metrics", name, *over):
                settings.setdefault("metrics", {})[name] = {over[0]: value} if over else value
            case _:
                settings.setdefault("target", {})[change] = target_value(change, value)
    for change, ends in ranges.items():
        settings.setdefault("sweep", {})[change] = axis_values(change, ends, origin)


def _is_face(key: Key) -> bool:
    return key[:2] == ("rules", "deck") and len(key) == 3


def _bots(value: object, folder: Path) -> tuple[list[str], dict[int, object]]:
    """Each bot as `--bot` takes it, and by position those that are functions or classes."""
    written: list[str] = []
    objects: dict[int, object] = {}
    for position, bot in enumerate(value if isinstance(value, list) else [value]):
        if isinstance(bot, int | Decimal | list | dict | date | time):
            raise BadInputError(f'bots must be a list such as ["greedy"], not {as_toml(value)}')
        if isinstance(bot, str):
            written.append(str(BotSpec.parse(bot).relative_to(folder)))
        else:
            written.append("<object>")
            objects[position] = bot
    return written, objects
