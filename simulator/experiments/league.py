"""`simulator.league`: each version of each bot plays every earlier one, on the same deals.

What is left to play is worked out from the runs on disk, so a league can be stopped at any moment.
"""

import itertools
import math
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from simulator.bots.bot import Bot
from simulator.bots.copies import as_rule_files, intact_sources, save_bots, save_rules
from simulator.bots.find.parameter_files import parameter_target
from simulator.bots.make import as_recorded, base_bots
from simulator.config.keys import HOUSE_RULE_PREFIX
from simulator.config.loading import ConfigSource, Overrides, load_config
from simulator.config.model import MAX_BOTS, Config
from simulator.config.variants import BASE, base_rules
from simulator.errors import BadInputError, SchokolyError, unknown
from simulator.experiments.open_run import Run
from simulator.experiments.session import Session, lasting_folder
from simulator.files import check_utf_8
from simulator.game.rules import Rules
from simulator.paths import local_path, shortened
from simulator.progress import Progress
from simulator.records.folder import RunFolder
from simulator.records.league import BotVersion, LeagueManifest
from simulator.records.locks import LOCK, WriteError, acquire_lock
from simulator.records.manifest import LEAGUE, RUNS
from simulator.records.parts import BOTS, RULES, gaps
from simulator.specs import BotSpec
from simulator.tournament.forfeits import BrokenBotError
from simulator.tournament.named_again import Copies
from simulator.tournament.plan import seeded
from simulator.tournament.resume import CannotResumeError, first_difference
from simulator.tournament.schedule import make_schedule
from simulator.tournament.tournament import Tournament
from simulator.tournament.variants import Variant, pack_objects, resolve_variants
from simulator.workers.pool import Workers

#: Stands for the bots in the stored config, which must have some. The real ones are in the roster.
_PLACEHOLDER_BOTS = ["(the league's)"]
_KEYS_THAT_MAY_CHANGE = {"games", "metrics", "target", "title", "note"}
_ENTER_AGAIN = " Enter it again, and it plays on."


def league(
    folder: str | os.PathLike[str],
    bots: Any = None,
    *,
    config: ConfigSource = None,
    retire: str | Sequence[str] = (),
    workers: int | Workers | None = None,
    address: str | None = None,
    progress: bool | Progress = True,
    **keys: Any,
) -> Run | None:
    """Enter bots into the league in `folder` and play the missing games, as `schokoly league` does.

    `retire` names versions that are to play no more. The other arguments are those of `run`. The
    first call fixes the settings, except that `games`, which is for each pairing, may be raised.

    Returns all the league's runs as one, or None if it has no games yet.
    """
    path = local_path(lasting_folder(folder))
    with (
        Session(
            "league", out=False, workers=workers, address=address, progress=progress
        ) as session,
        ExitStack() as locks,
    ):
        # Check everything before anything is written.
        stored = _read_roster(path)
        copies = Copies("league", as_rule_files(intact_sources(path / RULES)) if stored else {})
        settings = _load_settings(stored, copies, config, Overrides(bots=bots or None, **keys))
        rules = base_rules(settings, copies.rules)
        if stored:
            _check_house_rules(rules, stored.runs_in(path))
        entering = _load_new_bots(session, copies, settings)
        roster = stored.model_copy(deep=True) if stored else LeagueManifest(config={})
        _retire(roster, [retire] if isinstance(retire, str) else retire)
        roster.config = _config_to_store(settings)

        try:
            path.mkdir(parents=True, exist_ok=True)
            locks.callback(acquire_lock(path).release)
            if LeagueManifest.read(path) != stored:
                raise BadInputError(f"another command has just changed {path}; try again")
            save_rules(rules.house_rules, path)
            news = [_enter(roster, path, bot) for bot in entering]
            roster.save(path)
        except OSError as error:
            raise WriteError(f"cannot write to {path}: {error.strerror}") from None
        for line in news:
            session.progress.say(line)

        _Scheduler(session, path, roster, rules).play_missing()
        if roster.runs_in(path):
            return Run(path)
        session.progress.say("Enter another bot, and the games begin.")
        return None


def _read_roster(path: Path) -> LeagueManifest | None:
    """Return the league's roster, or None if a new league may begin in this folder."""
    check_utf_8(str(path))
    if (roster := LeagueManifest.read(path)) or not path.exists():
        return roster
    names = {entry.name for entry in path.iterdir()} if path.is_dir() else {path.name}
    if LOCK in names:  # left by a first call that was stopped before it saved the roster
        names -= {LOCK, BOTS, RULES, *(staged.name for staged in path.glob(".*.part"))}
    if names:
        raise BadInputError(
            f"{path} is no league: it has no {LEAGUE}, and holds {min(names)!r}; "
            "choose a new or empty folder"
        )
    return None


def _load_settings(
    roster: LeagueManifest | None, copies: Copies, source: ConfigSource, overrides: Overrides
) -> Config:
    """Load this call's config, and refuse it if it changes an existing league's settings."""
    may_name_bots = source is not None or "bots" in overrides.keys or overrides.settings
    if roster is None and not may_name_bots:
        raise BadInputError("there is no league here yet; name the bots that begin it")
    stored = Config.checked(roster.config) if roster else None
    loaded = load_config(
        source, overrides, default_schedule="gauntlet", stored=stored, as_stored=copies.as_stored
    )
    given = pack_objects(loaded)
    if stored is None:
        return seeded(given)
    to_store = Config.checked(_config_to_store(given))
    difference = first_difference(stored, to_store, _KEYS_THAT_MAY_CHANGE, stored_in="league")
    if given.games < stored.games:
        difference = f"games is {stored.games:,} in the league and {given.games:,} here"
    if difference:
        raise BadInputError(
            f"a league keeps its settings, and only games may be raised: {difference}"
        )
    return given


def _check_house_rules(rules: Rules, runs: Sequence[RunFolder]) -> None:
    """Refuse a house rule of which the league has no copy, and whose original has been edited."""
    for run in runs[:1]:
        played = {rule.version for rule in run.manifest.variants[0].parsed_rules().house_rules}
        for rule in rules.house_rules:
            if rule.version not in played:
                raise BadInputError(
                    f"the house rule {rule.written} has been edited since the league began, and "
                    "the league has no copy; undo the edit, or start a new league"
                )


def _config_to_store(settings: Config) -> dict[str, Any]:
    """Return the config without its bots, their parameters and any sweep."""
    parameters = settings.parameters.items()
    return settings.stored() | {
        "bots": _PLACEHOLDER_BOTS,
        "schedule": "gauntlet",
        "sweep": {},
        "variants": {},
        "parameters": {
            key: value for key, value in parameters if key.startswith(HOUSE_RULE_PREFIX)
        },
    }


def _load_new_bots(session: Session, copies: Copies, settings: Config) -> Sequence[Bot]:
    """Load and check the bots that this call names."""
    if settings.bots == _PLACEHOLDER_BOTS:
        return ()
    (base,) = resolve_variants(settings, base_only=True, rule_copies=copies.rules)
    session.workers.check(base.bots, base.rules.house_rules)
    return base.bots


def _enter(roster: LeagueManifest, path: Path, bot: Bot) -> str:
    """Add the bot as a new version, or make its version active. Return which, in a sentence."""
    earlier = [version for version in roster.versions if version.bot == bot.name]
    for version in earlier:
        if version.identity == bot.identity:
            status = "plays again" if version.retired else "is in the league already"
            version.retired = False
            if _is_copy(version.target) and not bot.source.built_in:
                version.target = _save_copy(bot, path)  # which restores a copy that was lost
            return f"{version.name} {status}."
    number = len(earlier) + 1
    names = (bot.name if n == 1 else f"{bot.name}@{n}" for n in itertools.count(number))
    taken = {version.name for version in roster.versions}
    version = BotVersion(
        name=next(name for name in names if name not in taken),
        bot=bot.name,
        number=number,
        identity=bot.identity,
        target=bot.source.target if bot.source.built_in else _save_copy(bot, path),
        parameters=bot.parameters,
        entered=date.today(),
    )
    roster.versions.append(version)
    return f"{version.name} enters the league."


def _save_copy(bot: Bot, path: Path) -> str:
    """Copy a user's bot into the league, and return the target by which the copy is found.

    The bot's path cannot be the target, since the next version may well have the same path.
    """
    stem = re.sub(r"\W", "_", bot.source.stem)
    source = replace(bot.source, target=f"{stem}@{bot.identity[:12]}")
    named = {
        text: replace(file, target=parameter_target(source, text))
        for text, file in bot.named.items()
    }
    save_bots([replace(bot, source=source, named=named)], path / BOTS)
    return source.target


def _is_copy(target: str) -> bool:
    """Tell the target that `_save_copy` gave from the name of a built-in bot."""
    return "@" in target


def _retire(roster: LeagueManifest, names: Sequence[str]) -> None:
    versions = {version.name: version for version in roster.versions}
    for name in names:
        if name not in versions:
            raise unknown("bot", name, versions)
        versions[name].retired = True


class _Gauntlet(NamedTuple):
    """One run of a league: the challenger plays each opponent on these deals."""

    challenger: BotVersion
    opponents: list[BotVersion]
    deals: range


class _Scheduler:
    """Finds the games that a league lacks, and plays them one gauntlet at a time."""

    def __init__(self, session: Session, path: Path, roster: LeagueManifest, rules: Rules) -> None:
        self._session, self._path, self._roster, self._rules = session, path, roster, rules
        self._config = config = Config.checked(roster.config)
        pairing = make_schedule("gauntlet", ("one", "other"), self._rules.sides, config.repeats)
        self._games_per_deal = pairing.games_per_deal

    def play_missing(self) -> None:
        """Play every missing game. If a broken bot is retired, raise SchokolyError at the end."""
        failures = []
        for tournament in itertools.chain(self._resumed_runs(), self._new_runs()):
            try:
                with self._session.running(tournament, parent=self._path):
                    self._session.play(tournament)
            except BrokenBotError as error:
                # Its forfeits say nothing of anyone's strength, so the run does not count.
                self._roster.set_aside.append(tournament.path.name)
                _retire(self._roster, [error.bot])
                self._roster.save(self._path)
                failures.append(f"{error.bot} {error.cause}, and is retired")
        if failures:
            raise SchokolyError(f"{'; '.join(failures)}. The league's other games have been played")

    def _resumed_runs(self) -> Iterator[Tournament]:
        """Yield each unfinished run that can go on, and set the others aside."""
        for run in self._roster.runs_in(self._path):
            if not run.missing():
                continue
            if tournament := self._resume(run):
                self._session.progress.say(f"Finishing {shortened(run.path)}")
                yield tournament
            else:
                self._session.progress.warn(
                    f"{shortened(run.path)} cannot be finished, and no longer counts."
                )
                self._roster.set_aside.append(run.path.name)
                self._roster.save(self._path)

    def _resume(self, run: RunFolder) -> Tournament | None:
        """Take over a run. Return None if it has a retired bot, or would now play differently."""
        active = {version.name for version in self._roster.active}
        if any(bot.name not in active for bot in run.manifest.variants[0].bots):
            return None
        try:
            return Tournament.resume(
                self._session.workers, run.path, None, Overrides(), command="run"
            )
        except CannotResumeError:
            return None

    def _new_runs(self) -> Iterator[Tournament]:
        """Yield a new run for each gauntlet that is missing. Each must end before the next."""
        if not self._next_gauntlet():
            return
        bots = self._load_active_bots()  # this may retire some, so the search begins again
        while gauntlet := self._next_gauntlet():
            yield self._begin(gauntlet, bots)

    def _next_gauntlet(self) -> _Gauntlet | None:
        """Find the earliest active version that still has to play some earlier ones."""
        played = defaultdict(list)
        for run in self._roster.runs_in(self._path):
            entry = run.manifest.variants[0]
            for bot in entry.bots[1:]:
                played[entry.bots[0].name, bot.name].append(entry.deals)

        wanted = range(math.ceil(self._config.games / self._games_per_deal))
        active = self._roster.active
        for index, challenger in enumerate(active):
            missing = [
                (opponent, deals)
                for opponent in active[:index]
                for deals in gaps(wanted, played[challenger.name, opponent.name])
            ]
            if missing:
                _, first_gap = missing[0]
                opponents = [opponent for opponent, deals in missing if deals == first_gap]
                return _Gauntlet(challenger, opponents[: MAX_BOTS - 1], first_gap)
        return None

    def _load_active_bots(self) -> dict[str, Bot]:
        """Load the active versions by name, and retire any that has changed or is lost.

        They are loaded together, so that each process loads them only once.
        """
        copies = intact_sources(self._path / BOTS)
        for version in self._roster.active:
            if _is_copy(version.target) and version.target not in copies:
                self._retire_now(
                    version, "the league's copy of it is lost or damaged", _ENTER_AGAIN
                )
        versions = self._roster.active
        specs = [BotSpec(version.target, {}) for version in versions]
        try:
            loaded = base_bots(specs, copies)
        except BadInputError as error:
            raise BadInputError(f"{error}; a bot that can no longer play needs --retire") from None
        bots = {
            version.name: as_recorded(bot, version.name, version.parameters, version.identity)
            for bot, version in zip(loaded, versions, strict=True)
        }
        for version in versions:
            if bots[version.name].identity != version.identity:
                self._retire_changed(version, bots.pop(version.name))
        return bots

    def _retire_changed(self, version: BotVersion, bot_now: Bot) -> None:
        advice = _ENTER_AGAIN
        if any(other.identity == bot_now.identity for other in self._roster.active):
            advice = ""
        elif bot_now.source.built_in:
            spec = BotSpec(version.target, version.parameters)
            if str(spec) != version.bot:
                spec = replace(spec, name=version.bot)
            command = shlex.join(["schokoly", "league", str(shortened(self._path)), str(spec)])
            advice = f" To enter its new version: {command}"
        self._retire_now(version, "it has changed since it entered", advice)

    def _retire_now(self, version: BotVersion, cause: str, advice: str) -> None:
        version.retired = True
        self._roster.save(self._path)
        self._session.progress.warn(f"{version.name} is retired, because {cause}.{advice}")

    def _begin(self, gauntlet: _Gauntlet, bots: dict[str, Bot]) -> Tournament:
        challenger, opponents, deals = gauntlet
        versions = [challenger, *opponents]
        games_per_deal = self._games_per_deal * len(opponents)
        against = opponents[0].name if len(opponents) == 1 else f"{len(opponents)} others"
        self._session.progress.say(
            f"{challenger.name} plays {against}: {len(deals) * games_per_deal:,} games."
        )
        specs = [str(BotSpec(each.target, each.parameters, each.name)) for each in versions]
        games = deals.stop * games_per_deal
        return Tournament.begin(
            self._session.workers,
            self._new_run_path(challenger),
            self._config.model_copy(update={"bots": specs, "games": games}),
            [Variant(0, BASE, self._rules, tuple(bots[each.name] for each in versions), {})],
            command="run",
            deals=[deals],
        )

    def _new_run_path(self, challenger: BotVersion) -> Path:
        """Return a path such as runs/0007-mine@2, with a number that no run has had."""
        names = [*(run.name for run in self._path.glob(f"{RUNS}/*")), *self._roster.set_aside]
        numbers = [int(match[0]) for name in names if (match := re.match(r"\d+", name))]
        name = f"{max(numbers, default=0) + 1:04}-{challenger.name[:40]}"
        return self._path / RUNS / re.sub(r"[^\w@.-]", "_", name)
