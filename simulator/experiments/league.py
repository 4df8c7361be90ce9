"""A standing league: each version of each bot plays every earlier one, on the same deals.

What is left to play is worked out from the runs on disk, so it can be stopped at any moment.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from simulator.bots.bot import Bot
from simulator.bots.copies import restore_rule_files, save_rules
from simulator.config.house_rules import PREFIX, RuleFinder
from simulator.config.model import MAX_BOTS, Config
from simulator.config.overrides import Overrides, Source, load_config
from simulator.config.variants import BASE
from simulator.errors import BadInputError, SchokolyError
from simulator.experiments import entrants
from simulator.experiments.run import Run
from simulator.experiments.venue import Venue
from simulator.files import check_utf_8
from simulator.progress import Progress
from simulator.records.league import Roster, Version
from simulator.records.manifest import LEAGUE, RUNS
from simulator.records.parts import BOTS, RULES, gaps
from simulator.records.writer import LOCK, locked
from simulator.specs import BotSpec
from simulator.tournament.forfeits import BrokenBotError
from simulator.tournament.plan import seeded
from simulator.tournament.resume import difference_in
from simulator.tournament.schedule import schedule_of
from simulator.tournament.tournament import Tournament
from simulator.tournament.variants import Variant, pack_objects, resolve_variants
from simulator.workers.pool import Workers

#: A config must have bots, and a league keeps its own beside it.
_NOBODY = ["(the league's)"]
_MAY_DIFFER = {"games", "metrics", "target"}


def league(
    folder: str | os.PathLike[str],
    bots: Any = None,
    *,
    config: Source = None,
    retire: str | Sequence[str] = (),
    workers: int | Workers | None = None,
    address: str | None = None,
    progress: bool | Progress = True,
    **keys: Any,
) -> Run | None:
    """Enter bots into the league in `folder`, and play what is missing, as `schokoly league` does.

    The other arguments are `run`'s. They are settled by the first call, but `games`, which are
    those of one pairing, may be raised. Gives all the league's runs as one; None before any game.
    """
    path = Path(folder).expanduser()
    with Venue("league", None, workers, address, False, progress) as venue, ExitStack() as held:
        before = _roster_in(path)
        if before:
            held.callback(locked(path).release)
            before = _roster_in(path)
        settings = _settings(before, config, Overrides(bots=bots or None, **keys))
        entering = _checked_bots(venue, path, settings)
        roster = before or Roster(config={})
        entrants.retire(roster, path, [retire] if isinstance(retire, str) else retire)
        if not before:
            path.mkdir(parents=True, exist_ok=True)
            held.callback(locked(path).release)
            if Roster.read(path):
                raise BadInputError(f"another command has just begun a league in {path}; try again")
        save_rules(entering.rules.house_rules if entering else (), path)
        for bot in entering.bots if entering else ():
            entrants.enter(roster, path, bot, venue.progress)
        roster.config = _stored(settings)
        roster.save(path)
        _Season(venue, path, roster).play()
        if roster.runs_in(path):
            return Run(path)
        venue.progress.say("Enter another bot, and the games begin.")
        return None


def _roster_in(path: Path) -> Roster | None:
    """None if a league may begin here."""
    check_utf_8(str(path.absolute()))
    if (roster := Roster.read(path)) or not path.exists():
        return roster
    names = {entry.name for entry in path.iterdir()} if path.is_dir() else {path.name}
    if others := names - ({LOCK, BOTS, RULES} if LOCK in names else set()):
        raise BadInputError(
            f"{path} is no league: it has no {LEAGUE}, and holds {min(others)!r}; "
            "choose a new or empty folder"
        )
    return None


def _settings(roster: Roster | None, source: Source, overrides: Overrides) -> Config:
    if roster is None:
        if source is None and "bots" not in overrides.keys and not overrides.settings:
            raise BadInputError("there is no league here yet; name the bots that begin it")
        return seeded(pack_objects(load_config(source, overrides, default_schedule="gauntlet")))
    stored = Config.checked(roster.config)
    given = pack_objects(load_config(source, overrides, default_schedule="gauntlet", stored=stored))
    difference = difference_in(stored, Config.checked(_stored(given)), _MAY_DIFFER)
    if given.games < stored.games:
        difference = f"games is {stored.games:,} in the run and {given.games:,} here"
    if difference:
        raise BadInputError(
            "a league keeps its settings, and only games may be raised: "
            + difference.replace(" in the run and ", " in the league and ")
        )
    return given


def _stored(settings: Config) -> dict[str, Any]:
    """Without what concerns only the bots that enter, or only a sweep."""
    of_rules = {key: v for key, v in settings.parameters.items() if key.startswith(PREFIX)}
    own = {"bots": _NOBODY, "schedule": "gauntlet", "sweep": {}, "variants": {}}
    return settings.stored() | own | {"parameters": of_rules}


def _checked_bots(venue: Venue, path: Path, settings: Config) -> Variant | None:
    if settings.bots == _NOBODY:
        return None
    (base,) = resolve_variants(settings, base_only=True, copies=path)
    venue.workers.check(base.bots, base.rules.house_rules)
    return base


class _Gauntlet(NamedTuple):
    """The first of these versions has yet to play each of the others on these deals."""

    versions: list[Version]
    deals: range


class _Season:
    """Plays all that a league lacks."""

    def __init__(self, venue: Venue, path: Path, roster: Roster) -> None:
        self._venue, self._path, self._roster = venue, path, roster
        self._config = config = Config.checked(roster.config)
        self._rules = RuleFinder(restore_rule_files(path)).rules(config.rules, config.parameters)
        pairing = schedule_of("gauntlet", ("one", "other"), self._rules.sides, config.repeats)
        self._games_per_deal = pairing.games_per_deal
        self._bots: dict[str, Bot] = {}

    def play(self) -> None:
        broken = []
        while tournament := self._next():
            try:
                with self._venue.hosting(tournament, within=self._path):
                    self._venue.play(tournament)
            except BrokenBotError as error:
                self._roster.set_aside.append(tournament.path.name)
                self._retire([error.bot])
                broken.append(f"{error.bot} {error.cause}, and is retired")
        if broken:
            raise SchokolyError(f"{'; '.join(broken)}. The league's other games have been played")

    def _next(self) -> Tournament | None:
        workers, runs = self._venue.workers, self._roster.runs_in(self._path)
        if unfinished := next((run.path for run in runs if run.missing()), None):
            self._venue.progress.say(f"Finishing {unfinished}")
            return Tournament.resume(workers, unfinished, None, Overrides(), command="run")
        held = defaultdict(list)
        for entry in (run.manifest.variants[0] for run in runs):
            for other in entry.bots[1:]:
                held[entry.bots[0].name, other.name].append(entry.deals)
        if not (gauntlet := next(self._missing(held), None)):
            return None
        if not self._bots:  # all at once, so that each process loads them once
            active = self._roster.active
            self._bots = entrants.restored(active, self._path)
            if changed := [version.name for version in active if version.name not in self._bots]:
                self._venue.progress.warn(
                    f"Retired, as this schokoly no longer plays them alike: {', '.join(changed)}."
                )
                self._retire(changed)
                return self._next()
        return self._begin(gauntlet)

    def _missing(self, held: dict[tuple[str, str], list[range]]) -> Iterator[_Gauntlet]:
        wanted = range(-(-self._config.games // self._games_per_deal))
        active = self._roster.active
        for place, version in enumerate(active):
            others = defaultdict(list)
            for other in active[:place]:
                for deals in gaps(wanted, held.get((version.name, other.name), ())):
                    others[deals].append(other)
            for deals, its in others.items():
                yield _Gauntlet([version, *its][:MAX_BOTS], deals)

    def _begin(self, gauntlet: _Gauntlet) -> Tournament:
        (first, *others), deals = gauntlet
        bots = tuple(self._bots[version.name] for version in gauntlet.versions)
        per_deal = self._games_per_deal * len(others)
        written = [str(BotSpec(v.target, v.parameters, v.name)) for v in gauntlet.versions]
        config = self._config.model_copy(update={"bots": written, "games": deals.stop * per_deal})
        taken = [*(run.name for run in self._path.glob(f"{RUNS}/*")), *self._roster.set_aside]
        numbers = (re.match(r"\d+", name) for name in taken)
        number = 1 + max((int(found[0]) for found in numbers if found), default=0)
        path = self._path / RUNS / re.sub(r"[^\w@.-]", "_", f"{number:04}-{first.name[:40]}")
        against = others[0].name if len(others) == 1 else f"{len(others)} others"
        self._venue.progress.say(f"{first.name} plays {against}: {len(deals) * per_deal:,} games.")
        base = Variant(0, BASE, self._rules, bots, {})
        return Tournament.begin(
            self._venue.workers, path, config, [base], command="run", deals=[deals]
        )

    def _retire(self, names: Sequence[str]) -> None:
        entrants.retire(self._roster, self._path, names)
        self._roster.save(self._path)
