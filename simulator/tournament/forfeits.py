"""Stops a run whose bot forfeits all its first games, and summarises a run's forfeits."""

import shlex
from collections.abc import Iterator

import polars as pl

from simulator.errors import SchokolyError
from simulator.game.played import FAULTS
from simulator.locations import Location
from simulator.records.folder import RunFolder
from simulator.records.logs import LOGS
from simulator.records.manifest import Manifest
from simulator.records.parts import Span
from simulator.tournament.schedule import variant_schedule
from simulator.words import counted

#: A bot counts as broken if it finishes none of this many first games, rounded up to whole deals.
FIRST_GAMES = 20
_MAX_REMARKS = 12


class BrokenBotError(SchokolyError):
    """A bot forfeited all of its first games, or depends on a file that its identity lacks."""

    def __init__(self, bot: str, cause: str, advice: str) -> None:
        super().__init__(bot, cause, advice)
        self.bot, self.cause, self.advice = bot, cause, advice

    def __str__(self) -> str:
        return f"stopped early: {self.bot} {self.cause}; {self.advice} and start a new run"


class BrokenBotCheck:
    """Judges each bot on its first variant's first deals, so timing cannot change the verdict."""

    def __init__(self, path: Location, manifest: Manifest) -> None:
        self._path, self._manifest = path, manifest
        self._passed: set[str] = set()

    def check(self, committed: Span | None = None) -> None:
        """Raise BrokenBotError if a bot is broken. Call this first, and then after each commit."""
        for bot in sorted(self._manifest.first_forfeits.keys() - self._passed):
            entry = next(e for e in self._manifest.variants if bot in (b.name for b in e.bots))
            schedule, variant = variant_schedule(self._manifest, entry), entry.variant
            deals = entry.deals[: -(-FIRST_GAMES // schedule.games_per_deal_of(bot))]
            has_news = not committed or (
                committed.variant == variant and committed.deals.start in deals
            )
            if has_news and deals != entry.deals:  # a run that has no more deals just ends
                self._check_bot(bot, variant, deals)

    def _check_bot(self, bot: str, variant: int, deals: range) -> None:
        run = RunFolder.open(self._path)
        if any(gap.variant == variant and gap.deals.start in deals for gap in run.missing()):
            return
        parts = [
            part for part in run.parts if part.variant == variant and part.deals.start in deals
        ]
        its_rows = run.scan_scores(parts).filter(pl.col("bot") == bot, pl.col("deal") < deals.stop)
        rows = its_rows.select("game_id", "end").collect()
        # A walkover does not show that a bot works: the other one merely failed first.
        if (rows["end"] == "played").any() or not rows["end"].is_in(FAULTS).any():
            self._passed.add(bot)
            return
        first = self._manifest.first_forfeits[bot]
        advice = "mend it"
        if not rows["end"].is_in(("crash", "illegal")).any():
            advice = "the limit is wall-clock time, so raise it or use a less busy machine,"
        last_line = first.detail.strip().splitlines()[-1]
        cause = f"finished none of its first {rows['game_id'].n_unique()} games"
        raise BrokenBotError(bot, f"{cause} ({first.end}: {last_line})", advice)


def forfeit_summary(path: Location) -> Iterator[str]:
    """Yield the run's remarks, and then lines on each bot that forfeited: how often, and why."""
    run = RunFolder.open(path)
    yield from run.manifest.remarks[:_MAX_REMARKS]
    if more := run.manifest.remarks[_MAX_REMARKS:]:
        yield f"run.json has {len(more):,} more remarks."
    if (path / LOGS).is_dir():
        yield f"What the bots printed and logged is in {path / LOGS}"
    if not run.manifest.first_forfeits:
        return
    at_fault = run.scan_scores().filter(pl.col("end").is_in(FAULTS))
    with run.reading():
        counts = at_fault.group_by("bot", "end").len().sort("end").collect(engine="streaming")
    for bot, first in sorted(run.manifest.first_forfeits.items()):
        if ends := counts.filter(bot=bot).select("end", "len").rows():
            total = sum(count for _, count in ends)
            kinds = ", ".join(f"{count:,} {end}" for end, count in ends)
            yield f"{bot} forfeited {counted(total, 'game')} ({kinds})."
            yield f"The first was game {first.game_id}, on turn {first.turn}:"
            yield from (f"    {line}" for line in first.detail.strip().splitlines())
            yield "To play it again under a debugger:"
            yield f"    {shlex.join(['schokoly', 'bots', 'debug', str(path), str(first.game_id)])}"
    if run.manifest.time_limit_struck:
        yield (
            "The time limit struck. It is wall-clock time, which a busy machine can use up too, "
            "so another run with this seed may give other records."
        )
