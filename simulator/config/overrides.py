"""One config from the file and the command line, which overrides it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simulator.config.keys import RANGE_KEYS, Key, settings_in, split_key, word
from simulator.config.model import Config, Schedule
from simulator.config.reading import check_limits, read_tables
from simulator.config.values import axis_values, change_value, single_value, target_value
from simulator.config.variants import changed_rules
from simulator.errors import BadInputError
from simulator.game.rules import Rules
from simulator.plugins import BotSpec
from simulator.typed_values import as_toml, check_name, parse_value


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """What the command line says. Numbers may be text, such as "1M"."""

    bots: Sequence[str] = ()
    games: int | str | None = None
    players: int | str | None = None
    seed: int | str | None = None
    record: str | None = None
    move_seconds: float | str | None = None
    settings: Sequence[str] = ()  # KEY=VALUE, as --set takes them


def load_config(
    path: Path | None,
    overrides: Overrides,
    *,
    default_schedule: Schedule,
    stored: Config | None = None,
) -> Config:
    """Read and check a config. Its bots are not looked for until `resolve_variants`.

    `stored` is the config of a run that is being resumed. Without a file it is the starting point;
    with one it supplies only the seed, the games and the options that the file leaves out.
    """
    settings: dict[str, Any] = {"schedule": default_schedule}
    if stored is not None:
        kept = {"seed", "games", "bots", "schedule", "record", "move_seconds"} if path else None
        settings |= stored.model_dump(include=kept)
    if path is not None:
        tables = read_tables(path)
        try:
            check_limits("the config", tables)
            _apply(settings, _in_file(tables), path.parent)
        except BadInputError as error:
            raise BadInputError(f"{path}: {error}") from None
    for setting in _on_command_line(overrides):
        _apply(settings, [setting], Path())
    config = Config.checked(settings)
    Rules.parse(config.rules)
    return config


def _in_file(tables: dict[str, Any]) -> list[tuple[Key, Any]]:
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


def _on_command_line(overrides: Overrides) -> Iterator[tuple[Key, Any]]:
    for text in overrides.settings:
        pair = re.fullmatch(r"""((?:"[^"]*"|'[^']*'|[^="'])+)=(.*\S.*)""", text, re.DOTALL)
        if not pair:
            raise BadInputError(f"--set takes KEY=VALUE, as in rules.players=3, not {text!r}")
        key, value = split_key(pair[1]), parse_value(pair[2])
        check_limits(pair[1], value)
        if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
            value = [parse_value(item) for item in value[1:-1].split(",")]  # the shell ate quotes
        # A key in quotes is a dotted key too. Only a variant's name keeps its dots.
        named = 2 if word(key[0]) == "variants" else 0
        parts = (part for quoted in key[named:] for part in split_key(quoted))
        yield from settings_in((*key[:named], *parts), value)
    options = {
        ("bots",): list(overrides.bots) or None,
        ("games",): overrides.games,
        ("rules", "players"): overrides.players,
        ("seed",): overrides.seed,
        ("record",): overrides.record,
        ("move_seconds",): overrides.move_seconds,
    }
    yield from ((key, value) for key, value in options.items() if value is not None)


def _apply(settings: dict[str, Any], given: Iterable[tuple[Key, Any]], folder: Path) -> None:
    """Put settings in their places. Paths among them are relative to `folder`."""
    ranges: dict[str, dict[str, Any]] = {}
    for key, value in given:
        change = ".".join(key[2:] if key[0] == "variants" else key[1:])
        match key:
            case ("bots",):
                settings["bots"] = _bots(value, folder)
            case (name,):
                settings[name] = single_value(name, value)
            case ("rules", *_):
                changes = {f"rules.{change}": change_value(f"rules.{change}", value)}
                settings["rules"] = changed_rules(settings.get("rules", {}), changes)
            case ("bots", *_):
                changes = {f"bots.{change}": change_value(f"bots.{change}", value)}
                settings.setdefault("parameters", {}).update(changes)
            case ("sweep", "rules", *axis, end) if end in RANGE_KEYS:
                ranges.setdefault(".".join(["rules", *axis]), {})[end] = value
            case ("sweep", *_):
                settings.setdefault("sweep", {})[change] = axis_values(change, value)
            case ("variants", name, *_):
                variant = settings.setdefault("variants", {}).setdefault(
                    check_name("variant", name), {}
                )
                variant[change] = change_value(change, value)
            case _:
                settings.setdefault("target", {})[change] = target_value(change, value)
    for change, ends in ranges.items():
        settings.setdefault("sweep", {})[change] = axis_values(change, ends)


def _is_face(key: Key) -> bool:
    return key[:2] == ("rules", "deck") and len(key) == 3


def _bots(value: object, folder: Path) -> list[str]:
    written = [value] if isinstance(value, str) else value
    if not isinstance(written, list) or not all(isinstance(bot, str) for bot in written):
        raise BadInputError(f'bots must be a list such as ["greedy"], not {as_toml(value)}')
    return [str(BotSpec.parse(bot).relative_to(folder)) for bot in written]
