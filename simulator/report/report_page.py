"""A run's report: the answer, a card for each idea, and the findings, charts and games behind."""

import math
import shlex
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from markupsafe import Markup

from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.ideas import Idea, ideas_in
from simulator.analysis.evidence.play import Highlight, HighlightKind, typical_game
from simulator.analysis.learning import is_provisional
from simulator.analysis.metric_selection import MetricSelection
from simulator.analysis.runs import Runs
from simulator.analysis.variants import differing_rules
from simulator.config.writing import config_as_toml
from simulator.errors import SchokolyError
from simulator.files import write_file
from simulator.game.house_rules import HouseRule
from simulator.records.folder import RunFolder
from simulator.records.labels import rule_sentence, unusual_rules
from simulator.report import page_tables
from simulator.report.cards import best_ideas, make_card
from simulator.report.charts import base_variant, variants
from simulator.report.charts.drawing import Chart
from simulator.report.charts.rendering import Render, rendering_process, to_svg
from simulator.report.decks import MAX_DECKS, deck_remarks, summarise_decks
from simulator.report.findings.finding import Finding
from simulator.report.findings.overview import LEADING_TOPICS, all_findings, opening
from simulator.report.local_paths import PathHider
from simulator.report.pages import Page, page_path, render
from simulator.report.rules import FIXED_ASSUMPTIONS, rule_settings
from simulator.report.search import search_section
from simulator.report.tables import Table
from simulator.report.wording import describe_bots, rules_name, run_facts
from simulator.words import counted, listed

#: A page must stay under 5 MB. This leaves room for the charts' captions.
MAX_BYTES = 4_500_000
_MAX_WARNINGS, _MAX_WARNING_LENGTH = 12, 600
_MAX_HOUSE_RULES = 40
_MAX_CONFIG_LENGTH = 30_000
#: A chart is drawn at each width, and the page shows the widest that fits, so no text is shrunk.
_WIDTHS, _NARROW_WIDTHS, _CARD_WIDTHS = (330, 630, 980), (330, 470), (330,)

#: The games to watch, in order, each with its title and why it was chosen.
_HIGHLIGHTS: dict[HighlightKind, tuple[str, str]] = {
    "typical": ("A typical game", "The winner's lead runs nearest to its average course."),
    "closest": ("The closest game", "Of those with the least margin, the tightest all the way."),
    "comeback": ("The greatest comeback", "The winner was {deficit} behind after a round."),
}


class Section:
    """A section after the findings. Its empty charts are dropped."""

    def __init__(
        self, anchor: str, title: str, charts: Iterable[Chart], tables: Iterable[Table] = ()
    ) -> None:
        self.anchor, self.title = anchor, title
        self.charts = [chart for chart in charts if not chart.is_empty]
        self.tables = list(tables)


class _Game(NamedTuple):
    title: str
    caption: str
    command: str  # that reviews it
    data: dict[str, Any]


class Report:
    """The report on some runs.

    `base` is the number or name of the variant to describe. `metrics` are those that the charts
    of a sweep show, in place of the default ones.
    """

    def __init__(
        self, runs: Runs, base: int | str | None = None, metrics: MetricSelection = ()
    ) -> None:
        self.evidence = evidence = Evidence(runs, base, metrics)
        self._hide = hide = PathHider(runs)
        by_group = [ideas_in(evidence, group) for group in evidence.groups]
        ideas = [] if evidence.base.beaten_by else [some for some in by_group if some]
        self._best = best_ideas(ideas)
        self.cards = hide([make_card(evidence, idea) for idea in self._best])
        self._idea_count = sum(map(len, ideas))
        self.findings = hide(all_findings(evidence))
        self.answer = hide(opening(evidence, self.findings, ideas))

        sweep, details, unshown = _sections(evidence, by_group, is_brief=bool(ideas))
        self._sweep, self._details = (
            [
                Section(section.anchor, section.title, *hide((section.charts, section.tables)))
                for section in sections
                if section.charts or section.tables
            ]
            for sections in (sweep, details)
        )
        self.sections = [*self._sweep, *self._details]
        #: Every chart, including those that the page does without.
        self.charts = [
            *(card.chart for card in self.cards if not card.chart.is_empty),
            *(chart for section in self.sections for chart in section.charts),
            *hide([chart for chart in unshown if not chart.is_empty]),
        ]

    def page(self, render_chart: Render = to_svg) -> str:
        """Return the whole page as HTML."""
        widths = {card.chart: _CARD_WIDTHS for card in self.cards if not card.chart.is_empty} | {
            chart: _NARROW_WIDTHS if chart.narrow else _WIDTHS
            for section in self.sections
            for chart in section.charts
        }
        drawn = (
            (chart, {width: Markup(chart.svg(width, render_chart)) for width in own})
            for chart, own in widths.items()
        )
        with ThreadPoolExecutor(1) as thread:
            drawing = thread.submit(_while_they_fit, drawn, MAX_BYTES)
            render_page, warnings = self._without_charts()
            # Everything else has its own limits, and the charts get the bytes that are left.
            used = len(render_page(pictures={}, warnings=warnings).encode(errors="replace"))
        pictures = _while_they_fit(drawing.result().items(), MAX_BYTES - used)
        if left_out := len(widths) - len(pictures):
            warnings.append(
                f"To keep this page small, it leaves out {counted(left_out, 'chart')}; "
                "the option --charts saves them all."
            )
        return render_page(pictures=pictures, warnings=warnings)

    def _without_charts(self) -> tuple[partial[str], list[str]]:
        """Return the template, lacking only `pictures` and `warnings`, and the warnings so far."""
        evidence, runs, hide = self.evidence, self.evidence.runs, self._hide
        broken: list[int] = []
        watch = partial(_game_to_watch, runs, broken)
        highlights = evidence.highlights
        games = [watch(kind, highlights.get(kind)) for kind in _HIGHLIGHTS]
        card_games = [watch("typical", typical_game(runs, i.group, i.entry)) for i in self._best]
        featured = (evidence.base, *(idea.entry for idea in self._best), *runs.entries)
        decks = summarise_decks(
            (runs.labels[entry.variant], entry.rules["deck"], hide(entry.deck_remarks))
            for entry in {entry.variant: entry for entry in featured}.values()
        )
        warnings = [*deck_remarks(decks), *evidence.warnings()][:_MAX_WARNINGS]
        warnings = [warning[:_MAX_WARNING_LENGTH] for warning in hide(warnings)]
        if broken:
            warnings.append(
                f"The moves of game {listed(broken)} break the rules; the verify command tells how."
            )
        leading = [f for f in self.findings if not self.cards or f.topic in LEADING_TOPICS]
        render_page = partial(
            render,
            "report.html",
            name=runs.name,
            note=runs.note,
            facts=hide(run_facts(runs, evidence.base.variant)),
            base=rules_name(runs, evidence.base),
            unusual=[change.sentence for change in unusual_rules(evidence.base, runs.house_rules)],
            answer=self.answer,
            bots=hide(describe_bots(evidence.base)),
            cards=list(zip(self.cards, card_games, strict=True)),
            idea_count=self._idea_count,
            card_range=_gauge_range(
                end - card.fair
                for card in self.cards
                for gauge in card.gauges
                for end in (gauge.share.low, gauge.share.high, (gauge.before or gauge.share).value)
            ),
            leading=leading,
            other_findings=[finding for finding in self.findings if finding not in leading],
            is_provisional=any(is_provisional(group.base) for group in evidence.groups),
            finding_range=_finding_range,
            sweep_sections=self._sweep,
            sections=self._details,
            games=list(filter(None, games)),
            fits=max(len(entry.fits) for entry in runs.entries),
            comparisons=sum(evidence.claims.counts.values()),
            config=_configs_as_toml(runs.folders, hide),
            rules=list(rule_settings(evidence.base.parsed_rules(), differing_rules(runs.entries))),
            house_rules=_house_rules(runs),
            decks=decks[:MAX_DECKS],
            assumptions=FIXED_ASSUMPTIONS,
            played_with=listed(dict.fromkeys(folder.manifest.version for folder in runs.folders)),
        )
        return render_page, warnings

    def save_charts(self, folder: Path, form: str) -> Iterator[Path]:
        """Write every chart as "svg" or "png", and yield each file's path once it is written."""
        taken: set[str] = set()
        for number, chart in enumerate(self.charts):
            name = f"{chart.name}-{number}" if chart.name in taken else chart.name
            taken.add(name)
            path = folder / f"{name}.{form}"
            write_file(path, chart.file(form))
            yield path


def report_page(
    runs: Runs, path: str | PathLike[str] | None, base: int | str | None, metrics: MetricSelection
) -> tuple[Report, Page]:
    """Make a report and its page, and save the page if `path` is given."""
    if path is not None:
        page_path(path)  # refuse a bad path before the slow work
    with rendering_process() as render_chart:
        report = Report(runs, base, metrics)
        page = Page(f"Schokoly report: {runs.name}", report.page(render_chart))
    if path is not None:
        page.save(path)
    return report, page


def _sections(
    evidence: Evidence, ideas: Sequence[Sequence[Idea]], is_brief: bool
) -> tuple[list[Section], list[Section], list[Chart]]:
    """Return the sections on the variants, those on the base, and the charts that are only saved.

    `ideas` has each group's. A brief report leaves out the charts that do not bear on ideas.
    """
    tables = [
        page_tables.variant_table(evidence, group, some)
        for group, some in zip(evidence.groups, ideas, strict=True)
        if len(group.others) > min(len(some), 1)  # one idea's card says it all
    ]
    sweep = [
        Section("search", "The search", *search_section(evidence)),
        Section("variants", "All that was tried", variants.sweep_charts(evidence), tables),
        Section("skill", "From weak players to strong", variants.skill_charts(evidence)),
    ]
    unshown = [*variants.single_change_charts(evidence)]
    under = f"Under {rules_name(evidence.runs, evidence.base)}. "

    def of_base(charts: Iterable[Chart], is_shown: bool = True) -> list[Chart]:
        charts = list(charts)
        for chart in charts:
            chart.caption = under + chart.caption
        unshown.extend(() if is_shown else charts)
        return charts if is_shown else []

    bots = of_base(base_variant.bot_charts(evidence), not is_brief)
    tables = [*page_tables.standings_tables(evidence), *page_tables.head_to_head_tables(evidence)]
    history = of_base([base_variant.history_chart(evidence)])
    details = [
        Section("bots", "The bots", bots, tables),
        Section("history", "History", history, page_tables.history_tables(evidence)),
    ]
    if evidence.groups:
        of_base([base_variant.seat_chart(evidence)], is_shown=False)  # the findings have gauges
    if group := evidence.base_group:
        own = of_base(base_variant.own_metric_charts(evidence, group))
        lead, leader = base_variant.lead_charts(group)
        others = [leader, base_variant.smartie_chart(group), *base_variant.start_charts(group)]
        play = of_base([lead]) + of_base(others, not is_brief)
        scores = of_base(base_variant.score_charts(evidence, group), not is_brief)
        details += [
            Section("own-metrics", "Own metrics", own),
            Section("play", "How it is played", play),
            Section("scores", "Scores", scores),
        ]
    return sweep, details, unshown


def _while_they_fit(
    drawn: Iterable[tuple[Chart, dict[int, Markup]]], max_bytes: int
) -> dict[Chart, dict[int, Markup]]:
    """Take charts, each with its SVG by width, up to a total size."""
    taken = {}
    for chart, pictures in drawn:
        max_bytes -= sum(len(svg.encode()) for svg in pictures.values())
        if max_bytes < 0:
            break
        taken[chart] = pictures
    return taken


def _finding_range(finding: Finding) -> float:
    lines = finding.lines
    return _gauge_range(e - n.middle for n in lines for s in n.shares for e in (s.low, s.high))


def _gauge_range(offsets: Iterable[float]) -> float:
    """Return how far gauges must extend on each side of their middle, in whole tenths."""
    return max(math.ceil(10 * max(map(abs, offsets), default=0)), 1) / 10


def _game_to_watch(
    runs: Runs, broken: list[int], kind: HighlightKind, highlight: Highlight | None
) -> _Game | None:
    """Replay a game. If its moves break the rules, its id is added to `broken`."""
    if highlight is None:
        return None
    # These load the compiled engine, which a run without moves does not need.
    from simulator.report.replay.game import Replay
    from simulator.report.replay.page import replay_data

    try:
        replay = Replay.load(runs, highlight.game_id)
    except SchokolyError:
        broken.append(highlight.game_id)
        return None
    origin, _ = runs.game_rows(highlight.game_id)
    words = ["schokoly", "review", origin.run_name, str(highlight.game_id - origin.id_shift)]
    words += ["--trust"] * any(not rule.is_shipped for rule in replay.rules.house_rules)
    title, reason = _HIGHLIGHTS[kind]
    who = " v ".join(replay.rules.side_names(replay.bots))
    reason = reason.format(deficit=counted(highlight.deficit, "point"))
    caption = f"{who}, under {rules_name(runs, runs.entries[origin.pool.number])}. {reason}"
    return _Game(title, caption, shlex.join(words), replay_data(replay))


def _house_rules(runs: Runs) -> list[tuple[str, str]]:
    """Return each house rule as the records name it, with its sentence."""
    recorded = dict.fromkeys(rule for entry in runs.entries for rule in entry.rules["house_rules"])
    rules = map(HouseRule.recorded, list(recorded)[:_MAX_HOUSE_RULES])
    return [(str(rule), rule_sentence(rule, runs.house_rules.get(rule.version))) for rule in rules]


def _configs_as_toml(runs: Sequence[RunFolder], hide: PathHider) -> str:
    """Write the config that would play each run again, cut short if it is huge."""
    configs = []
    for run in runs:
        heading = f"# {run.path.resolve().name}\n" if len(runs) > 1 else ""
        config = hide(run.manifest.config) | {"seed": run.manifest.seed}
        configs.append(heading + config_as_toml(config))
    text = "\n\n".join(configs)
    if len(text) > _MAX_CONFIG_LENGTH:
        return f"{text[:_MAX_CONFIG_LENGTH]}\n\n# The rest is in the run's run.json."
    return text
