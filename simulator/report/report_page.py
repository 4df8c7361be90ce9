"""A run's report: its findings, then the charts, tables and games behind them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup

from simulator.analysis.evidence import Evidence
from simulator.analysis.evidence.claims import Claims
from simulator.analysis.evidence.games import Occasion
from simulator.analysis.house_rules import described
from simulator.analysis.runs import Readable, Runs
from simulator.analysis.variants import differing_rules
from simulator.analysis.wanted import Wanted
from simulator.errors import SchokolyError
from simulator.files import write_file
from simulator.game.house_rules import HouseRule
from simulator.report import settings
from simulator.report.charts import base
from simulator.report.charts.chart import Chart
from simulator.report.charts.ladder import ladder_charts
from simulator.report.charts.sweep import Sweep
from simulator.report.charts.tactics import smartie_charts, start_charts
from simulator.report.decks import MAX_DECKS, deck_remarks, shown_decks
from simulator.report.findings import findings_of
from simulator.report.findings.answer import answer_of
from simulator.report.findings.finding import Finding
from simulator.report.history import history_charts, history_tables
from simulator.report.page_tables import PageTable, leaderboard_tables, variant_tables
from simulator.report.pages import Page, page_path, render
from simulator.report.summary import facts_of
from simulator.words import counted, listed

#: Under 5 MB, with a margin for the charts' captions.
MAX_BYTES = 4_500_000
#: A chart is drawn for each, and the page shows the widest that fits, so that no text is shrunk.
_WIDTHS, _MINOR_WIDTHS = (330, 630, 980), (330, 470)
_ON_FAIRNESS = ("Seats", "Remedy", "Variants")
_MAX_CAUTIONS = 12
_HEIGHT = 720

_OCCASIONS: dict[Occasion, tuple[str, str]] = {
    "typical": ("A typical game", "The winner's lead runs nearest to its average course."),
    "closest": ("The closest game", "Of those with the least margin, the tightest all the way."),
    "comeback": ("The greatest comeback", "The winner was {deficit} behind after a round."),
}


class ShownGame(NamedTuple):
    title: str
    caption: str
    game: dict[str, Any]


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    charts: Sequence[Chart]
    tables: Sequence[PageTable] = field(default_factory=list)


class Report:
    """`base` is a variant's number or name. `metrics` are what the charts of a sweep show."""

    def __init__(self, run: Readable, base: int | str | None = None, metrics: Wanted = ()) -> None:
        self.evidence = Evidence(run, base, metrics)
        self.claims = Claims(self.evidence)
        self.findings = findings_of(self.evidence, self.claims)
        self.answer = answer_of(self.evidence, self.findings)
        self.sections = self._sections()

    def page(self) -> str:
        evidence, runs = self.evidence, self.evidence.run
        games, trouble = self._games()
        decks = shown_decks((e.name, e.rules["deck"], e.deck_remarks) for e in runs.entries)
        told = [*deck_remarks(decks), *evidence.cautions()]
        cautions = [caution[:600] for caution in told][:_MAX_CAUTIONS] + trouble
        house_rules = {
            rule.version: described(runs, rule).summary[:600]
            for entry in runs.entries
            for rule in map(HouseRule.recorded, entry.rules["house_rules"])
        }
        filled = partial(
            render,
            "report.html",
            name=runs.name,
            facts=list(facts_of(runs, evidence.base.variant)),
            answer=self.answer,
            findings=self.findings,
            reach=self._reach,
            tests=self.claims.tests,
            sections=self.sections,
            games=games,
            config=settings.configs_text(runs.folders),
            base=evidence.base if len(runs.entries) > 1 else None,
            rules=list(
                settings.rule_settings(evidence.base.parsed_rules(), differing_rules(runs.entries))
            ),
            house_rules=list(house_rules.items())[:_MAX_CAUTIONS],
            decks=decks[:MAX_DECKS],
            assumptions=settings.FIXED_ASSUMPTIONS,
            played_with=listed(dict.fromkeys(folder.manifest.version for folder in runs.folders)),
        )
        # All else has limits of its own, and the charts get the room that is left.
        room = MAX_BYTES - len(filled(pictures={}, cautions=cautions).encode(errors="replace"))
        pictures = dict(self._pictures(room))
        if left_out := sum(len(section.charts) for section in self.sections) - len(pictures):
            cautions.append(
                f"To keep this page small, it leaves out {counted(left_out, 'chart')}; "
                "the option --charts saves them all."
            )
        return filled(pictures=pictures, cautions=cautions)

    def save_charts(self, folder: Path, form: str) -> Iterator[Path]:
        """Write every chart, as `svg` or `png`, and give each file's path once it is written."""
        taken: set[str] = set()
        for number, chart in enumerate(c for section in self.sections for c in section.charts):
            name = f"{chart.name}-{number}" if chart.name in taken else chart.name
            taken.add(name)
            write_file(path := folder / f"{name}.{form}", chart.file(form))
            yield path

    def _sections(self) -> list[Section]:
        evidence = self.evidence
        sweep = Sweep(evidence, self.claims)
        across = [*sweep.curve_charts(), *sweep.heat_charts(), *sweep.difference_charts()]
        besides = [*sweep.curve_charts(minor=True), *sweep.difference_charts(minor=True)]
        sections = [
            Section(
                "bots", "Leaderboard", [*base.bot_charts(evidence)], leaderboard_tables(evidence)
            ),
            Section("history", "History", [*history_charts(evidence)], history_tables(evidence)),
            Section("seats", "Seats", [*base.seat_charts(evidence)]),
            Section("variants", "Variants", across, variant_tables(evidence, self.claims)),
            Section("skill", "Skill", [*ladder_charts(evidence)]),
            Section("side-effects", "Side effects", besides),
            Section("own-metrics", "Own metrics", [*base.own_charts(evidence)]),
            Section(
                "play", "How it is played", [*smartie_charts(evidence), *start_charts(evidence)]
            ),
            Section("lead", "Lead over time", [*base.lead_charts(evidence)]),
            Section("scores", "Scores", [*base.score_charts(evidence)]),
        ]
        return [section for section in sections if section.charts or section.tables]

    def _pictures(self, room: int) -> Iterator[tuple[Chart, dict[int, Markup]]]:
        """As many as there is room for, with the side effects last in line."""
        for section in sorted(self.sections, key=lambda section: section.anchor == "side-effects"):
            for chart in section.charts:
                widths = _MINOR_WIDTHS if chart.minor else _WIDTHS
                drawn = {width: Markup(chart.svg(width)) for width in widths}
                if (room := room - sum(len(svg.encode()) for svg in drawn.values())) < 0:
                    return
                yield chart, drawn

    def _games(self) -> tuple[list[ShownGame], list[str]]:
        """The games to watch, and a caution for any that cannot be replayed."""
        if not (picks := self.evidence.picks):
            return [], []
        from simulator.report.replay.page import game_data  # these load the compiled engine
        from simulator.report.replay.story import Story

        games, broken = [], []
        for occasion, (title, why) in _OCCASIONS.items():
            if pick := picks.get(occasion):
                try:
                    story = Story.of(self.evidence.run, pick.game_id)
                except SchokolyError:
                    broken.append(pick.game_id)
                    continue
                reason = why.format(deficit=counted(pick.deficit, "point"))
                games.append(ShownGame(title, f"{story.title}. {reason}", game_data(story)))
        caution = (
            f"The moves of game {listed(broken)} break the rules; the verify command tells how."
        )
        return games, [caution] * bool(broken)

    def _reach(self, finding: Finding) -> float:
        """How far a finding's gauges go each way. Those on fairness share one scale."""
        topics = _ON_FAIRNESS if finding.topic in _ON_FAIRNESS else (finding.topic,)
        alike = (f for f in self.findings if f.topic in topics)
        gauges = [gauge for one in alike for line in one.lines for gauge in line.gauges]
        return max(0.1, *(max(g.high - g.even, g.even - g.low) for g in gauges))


def report_page(
    runs: Runs, path: str | PathLike[str] | None, base: int | str | None, metrics: Wanted
) -> tuple[Report, Page]:
    """A report and its page, which is saved at `path` if there is one."""
    if path is not None:
        page_path(path)  # before the wait
    report = Report(runs, base, metrics)
    page = Page(f"Schokoly report: {runs.name}", report.page(), _HEIGHT)
    if path is not None:
        page.save(path)
    return report, page
