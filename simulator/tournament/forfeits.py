"""Forfeits over a whole run: the bot that loses all its first games, and the summary."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from simulator.errors import SchokolyError
from simulator.game.played import FAULTS
from simulator.records.folder import RunFolder
from simulator.records.manifest import Forfeit, Manifest
from simulator.records.parts import Span
from simulator.tournament.schedule import schedule_in

#: A bot that forfeits on whole deals of about so many games, and finishes none, is broken.
FIRST_GAMES = 20
_MAX_REMARKS = 12


class BrokenBotError(SchokolyError):
    """A bot forfeited all of its first games."""

    def __init__(self, bot: str, cause: str, advice: str) -> None:
        super().__init__(bot, cause, advice)
        self.bot, self.cause, self.advice = bot, cause, advice

    def __str__(self) -> str:
        return f"stopped early: {self.bot} {self.cause}; {self.advice} and start a new run"


class Probation:
    """Judges each bot on the first deals of the first variant, however the batches fell."""

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self._path, self._manifest = path, manifest
        self._passed: set[str] = set()

    def judge(self, committed: Span | None = None) -> None:
        """BrokenBotError if there is a broken bot. Call it at the start and after each commit."""
        entry = self._manifest.variants[0]
        schedule = schedule_in(self._manifest, entry)
        for bot in sorted(self._manifest.first_forfeits.keys() - self._passed):
            deals = entry.deals[: -(-FIRST_GAMES // schedule.games_per_deal_of(bot))]
            in_time = not committed or (committed.variant == 0 and committed.deals.start in deals)
            if in_time and deals != entry.deals:  # a run that short just ends
                self._judge(bot, deals)

    def _judge(self, bot: str, deals: range) -> None:
        run = RunFolder.open(self._path)
        if any(gap.variant == 0 and gap.deals.start in deals for gap in run.missing()):
            return
        parts = [part for part in run.parts if part.variant == 0 and part.deals.start in deals]
        own = run.scan_scores(parts).filter(pl.col("bot") == bot, pl.col("deal") < deals.stop)
        rows = own.select("game_id", "end").collect()
        # A walkover says nothing for a bot: the other one merely failed first.
        if (rows["end"] == "played").any() or not rows["end"].is_in(FAULTS).any():
            self._passed.add(bot)
            return
        first = self._manifest.first_forfeits[bot]
        advice = "mend it"
        if not rows["end"].is_in(("crash", "illegal")).any():
            advice = "the limit is wall-clock time, so raise it or use a less busy machine,"
        last_words = first.detail.strip().splitlines()[-1]
        cause = f"finished none of its first {rows['game_id'].n_unique()} games"
        raise BrokenBotError(bot, f"{cause} ({first.end}: {last_words})", advice)


def forfeit_summary(path: Path) -> Iterator[str]:
    """The remarks, and for each bot that forfeited how often, why, and how to see that again."""
    run = RunFolder.open(path)
    yield from run.manifest.remarks[:_MAX_REMARKS]
    if more := run.manifest.remarks[_MAX_REMARKS:]:
        yield f"run.json has {len(more):,} more remarks."
    if not run.manifest.first_forfeits:
        return
    at_fault = run.scan_scores().filter(pl.col("end").is_in(FAULTS))
    with run.reading():
        counts = at_fault.group_by("bot", "end").len().sort("end").collect(engine="streaming")
    for bot, first in sorted(run.manifest.first_forfeits.items()):
        if ends := counts.filter(bot=bot).select("end", "len").rows():
            total = sum(count for _, count in ends)
            kinds = ", ".join(f"{count:,} {end}" for end, count in ends)
            yield f"{bot} forfeited {total:,} game{'s' * (total != 1)} ({kinds})."
            yield from _described(path, first)
    if run.manifest.time_limit_struck:
        yield (
            "The time limit struck. It is wall-clock time, which a busy machine can use up too, "
            "so another run with this seed may give other records."
        )


def _described(path: Path, first: Forfeit) -> Iterator[str]:
    yield f"The first was game {first.game_id}, on turn {first.turn}:"
    yield from (f"    {line}" for line in first.detail.strip().splitlines())
    yield "To play it again under a debugger:"
    yield f"    {shlex.join(['schokoly', 'bots', 'debug', str(path), str(first.game_id)])}"
