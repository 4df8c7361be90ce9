"""Which rules are played and who sits where: from the options, or from a folder's earlier games."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from simulator.bots.bot import Bot
from simulator.bots.copies import restore_rule_files, restore_sources
from simulator.config.loading import ConfigSource, Overrides, load_config
from simulator.config.model import Config
from simulator.errors import BadInputError, unknown
from simulator.records.manifest import HUMAN, Manifest
from simulator.records.parts import BOTS
from simulator.tournament.named_again import Copies
from simulator.tournament.plan import seeded
from simulator.tournament.resume import first_difference, stored_config
from simulator.tournament.variants import Variant, resolve_variants
from simulator.words import counted, listed

_DEFAULT_BOT = "casual:level=3"
#: The keys of a config that all the games in one folder share.
_SHARED_KEYS = {"seed", "bots", "learn", "rules", "parameters"}


class Options(NamedTuple):
    """What the command was given. What it was not given comes from the folder, or is a default."""

    source: ConfigSource
    overrides: Overrides
    people: Sequence[int]  # their seats
    variant: str | None


class Setting(NamedTuple):
    config: Config
    variant: Variant  # with only the bots that have a seat
    seating: list[str]  # by seat, a bot's name or HUMAN

    @property
    def people(self) -> list[int]:
        return [seat for seat, name in enumerate(self.seating) if name == HUMAN]

    @property
    def bots(self) -> dict[int, Bot]:
        by_name = {bot.name: bot for bot in self.variant.bots}
        return {seat: by_name[name] for seat, name in enumerate(self.seating) if name != HUMAN}

    @property
    def names(self) -> list[str]:
        """What the page calls each seat."""
        person = "you" if len(self.people) == 1 else "person"
        return [person if name == HUMAN else name for name in self.seating]


class OtherSettingError(BadInputError):
    def __init__(self, folder: Path, difference: str) -> None:
        super().__init__(
            f"{folder} holds games that were set up otherwise: {difference}; "
            "give only --out to go on with those, or choose another --out"
        )


def new_setting(options: Options) -> Setting:
    config = load_config(
        options.source, options.overrides, default_schedule="self-play", default_bots=[_DEFAULT_BOT]
    )
    return _setting(seeded(config), options, Copies("run", {}))


def stored_setting(folder: Path, manifest: Manifest, options: Options) -> Setting:
    """Return the setting of a folder's games, or raise BadInputError if the options contradict it.

    The folder's own copies of bots and house rules play.
    """
    stored, entry = stored_config(manifest), manifest.variants[0]
    if manifest.command != "play" or entry.seating is None:
        raise BadInputError(
            f"{folder} holds a run of `schokoly {manifest.command}`; choose another --out"
        )
    copies = Copies("run", restore_rule_files(folder), restore_sources(folder / BOTS))
    config = load_config(
        options.source,
        options.overrides,
        default_schedule=stored.schedule,
        stored=stored,
        as_stored=copies.as_stored,
    )
    may_differ = set(Config.model_fields) - _SHARED_KEYS
    if difference := first_difference(stored, _as_recorded(config), may_differ, "folder"):
        raise OtherSettingError(folder, difference)

    people = options.people or [seat for seat, name in enumerate(entry.seating) if name == HUMAN]
    name = options.variant or (None if entry.name == "base" else entry.name)
    setting = _setting(config, options._replace(people=people, variant=name), copies)
    if config.bots == stored.bots and set(setting.seating) == set(entry.seating):
        # The stored config names each bot once, so it cannot say which of them had two seats.
        as_before = setting._replace(seating=entry.seating)
        setting = as_before if as_before.people == setting.people else setting
    if setting.variant.name != entry.name or setting.variant.rules.settings() != entry.rules:
        raise OtherSettingError(folder, f"they are of its own variant {entry.name!r}")
    if setting.seating != entry.seating:
        raise OtherSettingError(folder, describe_seating(entry.seating))
    return setting


def describe_seating(seating: Sequence[str]) -> str:
    return listed(f"seat {seat} is {name}" for seat, name in enumerate(seating))


def _as_recorded(config: Config) -> Config:
    # One bot may take several seats, but a run lists it once.
    bots = list(dict.fromkeys(config.bots))
    fixed = {"record": "all", "repeats": 1, "fits": 1, "first_fit": 0}
    return config.model_copy(update={"bots": bots, **fixed})


def _setting(given: Config, options: Options, copies: Copies) -> Setting:
    config = _as_recorded(given)
    variant = _find_variant(config, options.variant, copies)
    by_spec, players = dict(zip(config.bots, variant.bots, strict=True)), variant.rules.players
    bots = _seat_bots(
        [by_spec[spec] for spec in given.bots],
        players,
        options.people or [0],
        must_all_play="bots" in options.overrides.keys,
    )
    seated = {bot.name: bot for bot in bots.values()}
    seating = [bots[seat].name if seat in bots else HUMAN for seat in range(players)]
    return Setting(config, replace(variant, number=0, bots=tuple(seated.values())), seating)


def _find_variant(config: Config, name: str | None, copies: Copies) -> Variant:
    """Return the variant with this name or number, by default the base."""
    variants = resolve_variants(
        config, base_only=name is None, bot_copies=copies.bots, rule_copies=copies.rules
    )
    by_name = {each.name: each for each in variants}
    by_number = {str(each.number): each for each in variants}
    if not (variant := (by_number | by_name).get(name or "0")):
        raise unknown("variant", name, by_name)
    return variant


def _seat_bots(
    bots: Sequence[Bot], players: int, people: Sequence[int], *, must_all_play: bool
) -> dict[int, Bot]:
    """Give the free seats to the bots in order, starting again from the first if need be."""
    if wrong := [seat for seat in people if not 0 <= seat < players]:
        raise BadInputError(f"{players} players have the seats 0 to {players - 1}, not {wrong[0]}")
    free = [seat for seat in range(players) if seat not in people]
    if must_all_play and len(bots) > len(free):
        raise BadInputError(
            f"there is room for {counted(len(free), 'bot')}, not {len(bots)}; "
            "give fewer, or more --players"
        )
    by_seat = dict(zip(free, itertools.cycle(bots)))
    if any(bot.name == HUMAN for bot in by_seat.values()):
        raise BadInputError(f"the people here are named {HUMAN!r}; give that bot another name=")
    return by_seat
