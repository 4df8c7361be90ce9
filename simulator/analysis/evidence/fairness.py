"""Whether the seats of a variant are even."""

from simulator.analysis.evidence.claims import GamesNeeded, Topic, share_error
from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import VariantGroup
from simulator.analysis.losers import loser_pairs
from simulator.records.manifest import VariantEntry

#: The seats are even if every interval lies within this of the fair share.
EVEN_WITHIN = 0.02
#: The games needed are not given for a smaller edge.
_MIN_EDGE = 0.01


class SeatBalance:
    """How even the seats of one variant are."""

    def __init__(self, group: VariantGroup, entry: VariantEntry) -> None:
        self.group, self.entry = group, entry
        #: The lineups in which some seat clearly differs from the fair share.
        self.biased = [
            lineup
            for lineup in group.lineups
            if any(seat.is_clear for seat in group.seats(entry, lineup))
        ]
        #: The other lineups, and how far from fair their intervals extend.
        self.unclear = [lineup for lineup in group.lineups if lineup not in self.biased]
        self.max_edge = group.max_edge(entry, self.unclear)
        #: Whether a lineup shows no bias, but has intervals too wide to rule one out.
        self.needs_games = bool(self.unclear) and self.max_edge > EVEN_WITHIN
        #: Only self-play can show this, because a difference in strength can hide a bias.
        self.is_even = group.self_play and not self.biased and not self.needs_games

    def outlier(self, lineup: str) -> tuple[int, bool]:
        """Return the side that stands out in a biased lineup, and whether it is favoured.

        Of two sides that is the better one. Of three it is the one furthest from the fair share,
        since only that one is sure to differ from it.
        """
        edges = [seat.value - self.group.fair for seat in self.group.seats(self.entry, lineup)]
        edge = max(edges) if self.group.sides == 2 else max(edges, key=abs)
        return edges.index(edge), edge > 0

    def survives_both_losers(self) -> bool | None:
        """Whether bots that give up and bots that do not lead to one conclusion, if both played."""

        def conclusion(bot: str) -> tuple[int, bool] | None:
            return self.outlier(bot) if bot in self.biased else None

        pairs = loser_pairs(self.entry, self.group.lineups)
        return all(conclusion(a) == conclusion(b) for a, b in pairs) if pairs else None

    def games_needed(self, evidence: Evidence) -> GamesNeeded:
        """Estimate the games that would settle the unclear lineups: at least twice as many."""
        group, played = self.group, evidence.games[self.entry.variant]
        seats = [seat for lineup in self.unclear for seat in group.seats(self.entry, lineup)]
        seen = max(abs(seat.value - group.fair) for seat in seats)
        edge = min(max(seen, _MIN_EDGE), EVEN_WITHIN)
        widest = max(seats, key=lambda seat: share_error(seat, group.fair))
        topic: Topic = "seats" if self.entry is group.base else "variants"
        size = evidence.claims.games_needed(
            topic, played, share_error(widest, group.fair), edge, widest
        )
        return size._replace(needed=max(size.needed, 2 * played))
