"""A run's report: its findings, then the charts, tables and games behind them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from markupsafe import Markup

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.play import HighlightKind
from simulator.analysis.learning import is_provisional
from simulator.analysis.metric_selection import MetricSelection
from simulator.analysis.remarks import house_rule_entry
from simulator.analysis.runs import Runs
from simulator.analysis.variants import differing_rules
from simulator.errors import SchokolyError
from simulator.files import write_file
from simulator.game.house_rules import HouseRule
from simulator.records.folder import RunFolder
from simulator.report import page_tables
from simulator.report.charts import base_variant, variants
from simulator.report.charts.drawing import Chart
from simulator.report.decks import MAX_DECKS, deck_remarks, summarise_decks
from simulator.report.findings.finding import Finding
from simulator.report.findings.overview import all_findings, opening_sentences
from simulator.report.local_paths import PathHider
from simulator.report.pages import Page, page_path, render
from simulator.report.rules import FIXED_ASSUMPTIONS, MAX_SUMMARY_LENGTH, rule_settings
from simulator.report.tables import Table
from simulator.report.wording import run_facts
from simulator.typed_values import as_toml
from simulator.words import counted, listed

#: A page must stay under 5 MB. This leaves room for the charts' captions.
MAX_BYTES = 4_500_000
_MAX_WARNINGS, _MAX_WARNING_LENGTH = 12, 600
_MAX_HOUSE_RULES = 12
_MAX_CONFIG_LENGTH = 30_000
#: A chart is drawn at each width, and the page shows the widest that fits, so no text is shrunk.
_WIDTHS, _NARROW_WIDTHS = (330, 630, 980), (330, 470)
#: The gauges of these findings share one scale.
_FAIRNESS_TOPICS = ("Seats", "Remedy", "Variants")

#: The games to watch, in order, each with its title and why it was chosen.
_HIGHLIGHTS: list[tuple[HighlightKind, str, str]] = [
    ("typical", "A typical game", "The winner's lead runs nearest to its average course."),
    ("closest", "The closest game", "Of those with the least margin, the tightest all the way."),
    ("comeback", "The greatest comeback", "The winner was {deficit} behind after a round."),
]


class Section:
    """A section after the findings. Its empty charts are dropped."""

    def __init__(
        self, anchor: str, title: str, charts: Iterable[Chart], tables: Iterable[Table] = ()
    ) -> None:
        self.anchor, self.title = anchor, title
        self.charts = [chart for chart in charts if not chart.is_empty]
        self.tables = list(tables)


class Report:
    """The report on some runs.

    `base` is the number or name of the variant to describe. `metrics` are those that the charts
    of a sweep show, in place of the default ones.
    """

    def __init__(
        self, runs: Runs, base: int | str | None = None, metrics: MetricSelection = ()
    ) -> None:
        self.evidence = Evidence(runs, base, metrics)
        self._hide = PathHider(runs)
        self.findings = self._hide(all_findings(self.evidence))
        self.answer = self._hide(opening_sentences(self.evidence, self.findings))
        self.sections = [
            Section(section.anchor, section.title, *self._hide((section.charts, section.tables)))
            for section in _sections(self.evidence)
            if section.charts or section.tables
        ]
        self.charts = [chart for section in self.sections for chart in section.charts]

    def page(self) -> str:
        """Return the whole page as HTML."""
        evidence, runs, hide = self.evidence, self.evidence.runs, self._hide
        games, replay_warnings = _games_to_watch(evidence)
        decks = summarise_decks(
            hide((e.name, e.rules["deck"], e.deck_remarks)) for e in runs.entries
        )
        warnings = [*deck_remarks(decks), *evidence.warnings()][:_MAX_WARNINGS]
        warnings = [warning[:_MAX_WARNING_LENGTH] for warning in hide(warnings)] + replay_warnings
        render_page = partial(
            render,
            "report.html",
            name=runs.name,
            facts=hide(run_facts(runs, evidence.base.variant)),
            answer=self.answer,
            findings=self.findings,
            is_provisional=any(
                map(is_provisional, (e for g in evidence.groups for e in g.entries))
            ),
            gauge_range=self._gauge_range,
            comparisons=sum(evidence.claims.counts.values()),
            sections=self.sections,
            games=games,
            config=_configs_as_toml(runs.folders, hide),
            base=hide(evidence.base.name) if len(runs.entries) > 1 else None,
            rules=list(rule_settings(evidence.base.parsed_rules(), differing_rules(runs.entries))),
            house_rules=_house_rule_summaries(runs),
            decks=decks[:MAX_DECKS],
            assumptions=FIXED_ASSUMPTIONS,
            played_with=listed(dict.fromkeys(folder.manifest.version for folder in runs.folders)),
        )
        # Everything else has its own limits, and the charts get the bytes that are left.
        without_charts = render_page(pictures={}, warnings=warnings).encode(errors="replace")
        pictures = dict(self._draw_charts(MAX_BYTES - len(without_charts)))
        if left_out := len(self.charts) - len(pictures):
            warnings.append(
                f"To keep this page small, it leaves out {counted(left_out, 'chart')}; "
                "the option --charts saves them all."
            )
        return render_page(pictures=pictures, warnings=warnings)

    def save_charts(self, folder: Path, form: str) -> Iterator[Path]:
        """Write every chart as "svg" or "png", and yield each file's path once it is written."""
        taken: set[str] = set()
        for number, chart in enumerate(self.charts):
            name = f"{chart.name}-{number}" if chart.name in taken else chart.name
            taken.add(name)
            path = folder / f"{name}.{form}"
            write_file(path, chart.file(form))
            yield path

    def _draw_charts(self, max_bytes: int) -> Iterator[tuple[Chart, dict[int, Markup]]]:
        """Yield charts with their SVG at each width while they fit. Side effects come last."""
        for section in sorted(self.sections, key=lambda section: section.anchor == "side-effects"):
            for chart in section.charts:
                widths = _NARROW_WIDTHS if chart.narrow else _WIDTHS
                pictures = {width: Markup(chart.svg(width)) for width in widths}
                max_bytes -= sum(len(svg.encode()) for svg in pictures.values())
                if max_bytes < 0:
                    return
                yield chart, pictures

    def _gauge_range(self, finding: Finding) -> float:
        """Return how far a finding's gauges extend on each side of their middle."""
        topics = _FAIRNESS_TOPICS if finding.topic in _FAIRNESS_TOPICS else (finding.topic,)
        lines = [line for other in self.findings if other.topic in topics for line in other.lines]
        ends = [end - line.middle for line in lines for s in line.shares for end in (s.low, s.high)]
        return max(0.1, *map(abs, ends))


def report_page(
    runs: Runs, path: str | PathLike[str] | None, base: int | str | None, metrics: MetricSelection
) -> tuple[Report, Page]:
    """Make a report and its page, and save the page if `path` is given."""
    if path is not None:
        page_path(path)  # refuse a bad path before the slow work
    report = Report(runs, base, metrics)
    page = Page(f"Schokoly report: {runs.name}", report.page())
    if path is not None:
        page.save(path)
    return report, page


def _sections(evidence: Evidence) -> Iterator[Section]:
    tables = [*page_tables.standings_tables(evidence), *page_tables.head_to_head_tables(evidence)]
    yield Section("bots", "Leaderboard", base_variant.bot_charts(evidence), tables)
    history = base_variant.history_chart(evidence)
    yield Section("history", "History", [history], page_tables.history_tables(evidence))
    if evidence.groups:
        yield Section("seats", "Seats", [base_variant.seat_chart(evidence)])
    tables = [page_tables.variant_table(evidence, g) for g in evidence.groups if g.others]
    yield Section("variants", "Variants", variants.sweep_charts(evidence), tables)
    yield Section("skill", "Skill", variants.skill_charts(evidence))
    yield Section("side-effects", "Side effects", variants.side_effect_charts(evidence))
    if group := evidence.base_group:
        yield Section("own-metrics", "Own metrics", base_variant.own_metric_charts(evidence, group))
        yield Section("play", "How it is played", base_variant.play_charts(group))
        yield Section("lead", "Lead over time", base_variant.lead_charts(group))
        yield Section("scores", "Scores", base_variant.score_charts(evidence, group))


def _games_to_watch(evidence: Evidence) -> tuple[list[tuple[str, str, dict[str, Any]]], list[str]]:
    """Return each game's title, caption and data, and a warning if some cannot be replayed."""
    if not evidence.highlights:
        return [], []
    # These load the compiled engine, which a run without moves does not need.
    from simulator.report.replay.game import Replay
    from simulator.report.replay.page import replay_data

    games, broken = [], []
    for kind, title, reason in _HIGHLIGHTS:
        if not (highlight := evidence.highlights.get(kind)):
            continue
        try:
            replay = Replay.load(evidence.runs, highlight.game_id)
        except SchokolyError:
            broken.append(highlight.game_id)
            continue
        caption = f"{replay.title}. {reason.format(deficit=counted(highlight.deficit, 'point'))}"
        games.append((title, caption, replay_data(replay)))
    warning = f"The moves of game {listed(broken)} break the rules; the verify command tells how."
    return games, [warning] if broken else []


def _house_rule_summaries(runs: Runs) -> list[tuple[str, str]]:
    summaries = {
        rule.version: house_rule_entry(runs, rule).summary[:MAX_SUMMARY_LENGTH]
        for entry in runs.entries
        for rule in map(HouseRule.recorded, entry.rules["house_rules"])
    }
    return list(summaries.items())[:_MAX_HOUSE_RULES]


def _configs_as_toml(runs: Sequence[RunFolder], hide: PathHider) -> str:
    """Write the config that would play each run again, cut short if it is huge."""
    configs = []
    for run in runs:
        heading = f"# {run.path.resolve().name}\n" if len(runs) > 1 else ""
        config = hide(run.manifest.config) | {"seed": run.manifest.seed}
        configs.append(heading + _config_as_toml(config))
    text = "\n\n".join(configs)
    if len(text) > _MAX_CONFIG_LENGTH:
        return f"{text[:_MAX_CONFIG_LENGTH]}\n\n# The rest is in the run's run.json."
    return text


def _config_as_toml(config: Mapping[str, Any]) -> str:
    tables = {name: table for name, table in config.items() if isinstance(table, dict)}
    top = {name: value for name, value in config.items() if name not in tables}
    # A config file has no table for the base's parameters: they are dotted keys at the top.
    blocks = [_toml_lines(top | tables.pop("parameters", {}))]
    blocks += [f"[{name}]\n{_toml_lines(table)}" for name, table in tables.items() if table]
    return "\n\n".join(blocks)


def _toml_lines(table: Mapping[str, Any]) -> str:
    return "\n".join(f"{_toml_key(k)} = {as_toml(v)}" for k, v in table.items() if v is not None)


def _toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else as_toml(name)
