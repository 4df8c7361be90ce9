"""Who plays whom on each deal, and in which seats."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray

from simulator.errors import BadInputError
from simulator.game.rules import Rules
from simulator.records.manifest import IDS_PER_VARIANT, Manifest, VariantEntry
from simulator.records.rows import ScheduledGames

#: A part holds whole deals and is built in memory, so a deal must fit there.
MAX_GAMES_PER_DEAL = 250_000

Lineup = tuple[int, ...]  # for each side, the index of its bot in the config


@dataclass(frozen=True, eq=False)
class Schedule:
    """The games of any one deal: repeat by repeat, each lineup in each of its seatings."""

    bots: tuple[str, ...]
    lineups: tuple[str, ...]
    repeats: int
    seatings: NDArray[np.int64]  # a row for each game of one repeat, a column for each side
    lineup_of_seating: NDArray[np.int64]  # indices into `lineups`

    @property
    def games_per_deal(self) -> int:
        return self.repeats * len(self.seatings)

    def games_per_deal_of(self, bot: str) -> int:
        """Count the games of a deal in which this bot plays."""
        return self.repeats * int((self.seatings == self.bots.index(bot)).any(axis=1).sum())

    def games(self, rules: Rules, entry: VariantEntry, ids: range) -> ScheduledGames:
        """Return a variant's games with these ids."""
        variant, first = divmod(ids.start, IDS_PER_VARIANT)
        deals, places = np.divmod(np.arange(first, first + len(ids)), self.games_per_deal)
        repeats, rows = np.divmod(places, len(self.seatings))
        deals, seatings = entry.first_deal + deals, self.seatings[rows]
        # A bot that has weights and does not learn has just the one set, which counts as fit 0.
        fits = np.array([0 if bot.shipped_weights else -1 for bot in entry.bots], np.int16)[
            seatings
        ]
        if entry.learns:
            learns = np.array([bot.learns for bot in entry.bots])[seatings]
            fits += learns * entry.fits_of(deals).astype(np.int16)[:, None]
        return ScheduledGames(
            variant=variant,
            rules=rules,
            ids=ids,
            deals=deals,
            repeats=repeats,
            bots=self.bots,
            seatings=seatings,
            lineup_names=self.lineups,
            lineups=self.lineup_of_seating[rows],
            fits=fits,
        )


def variant_schedule(manifest: Manifest, entry: VariantEntry) -> Schedule:
    """Return the schedule of one of a run's variants."""
    bots, config = tuple(bot.name for bot in entry.bots), manifest.config
    rules = entry.parsed_rules()
    if entry.seating:
        lineup = " v ".join(sorted(rules.side_names(entry.seating))) if len(bots) > 1 else bots[0]
        seats = np.array([list(map(bots.index, entry.seating))])
        return Schedule(bots, (lineup,), 1, seats, np.zeros(1, np.int64))
    kind, repeats = config["schedule"], config["repeats"]
    return make_schedule(kind, bots, rules.sides, repeats, entry.earlier_bots)


@lru_cache(maxsize=16)
def make_schedule(
    kind: str, bots: tuple[str, ...], sides: int, repeats: int, earlier_bots: int = 0
) -> Schedule:
    """Build a schedule of this kind, without the lineups that have only the first `earlier_bots`.

    Raises BadInputError if a deal would have too many games.
    """
    names: dict[str, int] = {}  # two lineups share a name if a bot has " v " in its own
    seatings: list[Lineup] = []
    lineup_of_seating: list[int] = []
    for lineup in _lineups(kind, len(bots), sides):
        if max(lineup) < earlier_bots:
            continue
        block = sorted(set(permutations(lineup)))
        seatings += block
        name = " v ".join(sorted(bots[b] for b in lineup)) if len(block) > 1 else bots[lineup[0]]
        lineup_of_seating += [names.setdefault(name, len(names))] * len(block)
        if len(seatings) * repeats > MAX_GAMES_PER_DEAL:
            raise BadInputError(
                f"{len(bots)} bots with schedule {kind!r} and repeats = {repeats} play over "
                f"{MAX_GAMES_PER_DEAL:,} games on each deal; use fewer bots or repeats, "
                "or a gauntlet"
            )
    return Schedule(bots, tuple(names), repeats, np.array(seatings), np.array(lineup_of_seating))


def _lineups(kind: str, bots: int, sides: int) -> Iterator[Lineup]:
    if kind in ("self-play", "all") or bots == 1:
        yield from ((bot,) * sides for bot in range(bots))
    if kind == "gauntlet":
        yield from ((0,) + (other,) * (sides - 1) for other in range(1, bots))
    elif kind != "self-play" and (bots, sides) == (2, 3):
        yield from [(0, 0, 1), (0, 1, 1)]
    elif kind != "self-play":
        yield from combinations(range(bots), sides)
