"""The charts of the base variant: its bots and seats, how it is played, its leads and scores.

A chart that the run has no figures for comes out empty, and the report leaves it out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from simulator.analysis.evidence.bots import league_history
from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import VariantGroup
from simulator.analysis.evidence.play import histograms
from simulator.report.charts.common import file_name, group_panel, to_point, who_plays
from simulator.report.charts.drawing import (
    MAX_SERIES,
    Cell,
    Chart,
    Curves,
    Dots,
    HeatAxis,
    HeatMaps,
    Panel,
    Point,
    Reference,
)
from simulator.report.wording import elo, percent, percent_sign, side_name, value_only, who_played
from simulator.words import capital

_MAX_BOTS = 24
#: With no more bots than this, the ratings and the head-to-head map stand side by side.
_FEW_BOTS = 6
_MAX_OPENINGS = 12


def bot_charts(evidence: Evidence) -> Iterator[Chart]:
    ratings = evidence.ratings.drop_nulls(["elo_low", "elo_high"]).head(_MAX_BOTS)
    cut = f" These are the first {_MAX_BOTS} bots." if len(evidence.ratings) > _MAX_BOTS else ""
    narrow = len(ratings) <= _FEW_BOTS
    rows = ratings.select("bot", "elo", "elo_low", "elo_high").iter_rows()
    points = [Point("", bot, rating, low, high, elo(rating)) for bot, rating, low, high in rows]
    caption = "With 95% intervals. A bot 200 Elo ahead takes three quarters of the wins." + cut
    yield Dots("ratings", "Ratings", caption, [Panel(points)], "Elo", narrow=narrow)

    bots = ratings["bot"].to_list()
    pairs = evidence.leaderboard.head_to_head.select("bot", "opponent", "result").drop_nulls()
    cells = [
        Cell(opponent, bot, 100 * result, f"{percent(result)}%")
        for bot, opponent, result in pairs.iter_rows()
        if bot in bots and opponent in bots
    ]
    caption = "The row's share of the wins that it and the column took, so even is 50%." + cut
    axes, legend = (
        (HeatAxis("Opponent", bots), HeatAxis("Bot", bots)),
        "Share of the wins, in percent",
    )
    yield HeatMaps(
        "head-to-head", "Head to head", caption, {"": cells}, *axes, legend, (0, 100), narrow=narrow
    )


def history_chart(evidence: Evidence) -> Chart:
    """Chart the ratings of the league's bots that have the most versions."""
    rated = [
        Point(version.bot, version.number, row["elo"], row["elo_low"], row["elo_high"])
        for version, row, _ in league_history(evidence)
        if row and row["elo_low"] is not None
    ]
    counts = Counter(point.series for point in rated).most_common(MAX_SERIES)
    bots = [bot for bot, versions in counts if versions > 1]
    caption = "Every version is rated on all of the league's games. Bands are 95% intervals."
    if len(bots) == 1:  # a single series has no legend
        caption = f"The bot is {bots[0]}. {caption}"
    panel = Panel([point for point in rated if point.series in bots], x_title="Version")
    return Curves("history", "Ratings, version by version", caption, [panel], "Elo")


def seat_chart(evidence: Evidence) -> Chart:
    panels = []
    for group in evidence.groups:
        points = [
            to_point(seat, lineup, capital(side_name(group, side)), value_only(seat))
            for lineup in group.lineups[:MAX_SERIES]
            for side, seat in enumerate(group.seats(group.base, lineup))
        ]
        panels.append(group_panel(evidence, group, "first_seat_result", points))
    caption = f"{who_plays(evidence.groups[0])} Bars are 95% intervals, and a draw is a shared win."
    return Dots("seats", "Each seat's share of the wins", caption, panels, "Share of the wins", "%")


def own_metric_charts(evidence: Evidence, group: VariantGroup) -> Iterator[Chart]:
    lineups = list(dict.fromkeys((*group.lineups, *group.mixed)))[:_MAX_BOTS]
    for metric in evidence.own_metrics:
        measurements = group.by_lineup(group.base, lineups, metric.name)
        panel = Panel([to_point(m, "", m.lineup, value_only(m)) for m in measurements])
        name, caption = metric.name, f"{metric.summary[:300]}. Bars are 95% intervals."
        yield Dots(
            file_name("metric", name),
            name,
            caption,
            [panel],
            name,
            percent_sign(metric),
            narrow=True,
        )


def smartie_chart(group: VariantGroup) -> Chart:
    panels = [
        Panel(_points_over_time(group, "stacks_by_turn"), "Stacking", "Turn"),
        Panel(_points_over_time(group, "secures_by_turn"), "Securing", "Turn"),
    ]
    used = [panel for panel in panels if any(point.value for point in panel.points)]
    caption = f"How often each turn takes one. {who_plays(group)} Bands are 95% intervals."
    return Curves("smarties", "When smarties are spent", caption, used, "Share of games", "%")


def start_charts(group: VariantGroup) -> Iterator[Chart]:
    """Chart the results of openings and colours, which only self-play can show."""
    if group.self_play:
        yield _opening_chart(group, group.lineups[0])
        yield _colour_chart(group)


def lead_charts(group: VariantGroup) -> Iterator[Chart]:
    ending = f"after each round. {who_plays(group)} Bands are 95% intervals."
    others = "the mean of the other two" if group.sides == 3 else "the other side's"
    leads = _points_over_time(group, "first_seat_edge")
    yield Curves(
        "first-seat-lead",
        f"The {side_name(group, 0)}'s lead over time",
        f"Its score less {others}, {ending}",
        [Panel(leads, x_title="Round", reference=Reference(0.0, "level"))],
        "Mean lead, in points",
        narrow=True,
    )
    results = _points_over_time(group, "leader_result")
    yield Curves(
        "leader-result",
        "How often the leader goes on to win",
        f"Whoever leads alone {ending}",
        [Panel(results, x_title="Round", reference=Reference(100 * group.fair, "chance"))],
        "Games won by the leader",
        "%",
        narrow=True,
    )


def score_charts(evidence: Evidence, group: VariantGroup) -> Iterator[Chart]:
    scan = evidence.scan
    if group.self_play:
        counts = {
            (bot, capital(side_name(group, side))): scan.scores_by_side[bot, side]
            for bot in group.lineups[:MAX_SERIES]
            for side in range(group.sides)
        }
        yield _histogram_chart("seat", who_plays(group), counts)
    if bots := [bot for bot in evidence.ratings["bot"] if bot in scan.scores_by_bot]:
        counts = {("", bot): scan.scores_by_bot[bot] for bot in bots[:MAX_SERIES]}
        who = f"The strongest {MAX_SERIES}, in" if len(bots) > MAX_SERIES else "In"
        yield _histogram_chart("bot", f"{who} games against other bots.", counts)


def _opening_chart(group: VariantGroup, bot: str) -> Chart:
    openings = group.get_all(group.base, bot, "opening_result")
    best_known = sorted(openings, key=lambda m: m.width)[:_MAX_OPENINGS]
    best_first = sorted(best_known, key=lambda m: -m.value)
    points = [to_point(m, "", m.key or "", value_only(m)) for m in best_first]
    caption = f"By the game's first tile, {who_played(group, bot)}."
    if len(points) < len(openings):
        caption += f" These are the {len(points)} best known of {len(openings)}."
    caption += " Bars are 95% intervals."
    overall = Reference(100 * group.seats(group.base, bot)[0].value, "any opening")
    panels, axis = [Panel(points, reference=overall)], "Games won by the first seat"
    return Dots(
        "openings", "Which openings pay", caption, panels, axis, "%", narrow=True, has_tiles=True
    )


def _colour_chart(group: VariantGroup) -> Chart:
    points = [
        to_point(colour, bot, colour.key or "", value_only(colour))
        for bot in group.strongest_bots
        for colour in group.get_all(group.base, bot, "colour_result")
    ]
    who = who_plays(group, shown=len(group.strongest_bots))
    caption = f"Compared within each seat. {who} Bars are 95% intervals."
    panel = Panel(points, reference=Reference(100 * group.fair, "even"))
    return Dots("colours", "Which colours pay", caption, [panel], "Games won", "%", narrow=True)


def _points_over_time(group: VariantGroup, metric: str) -> list[Point]:
    """Make a series for each lineup, of a metric whose keys are turns or rounds."""
    return [
        to_point(measurement, lineup, int(measurement.key or 0))
        for lineup in group.lineups[:MAX_SERIES]
        for measurement in group.get_all(group.base, lineup, metric)
    ]


def _histogram_chart(by: str, who: str, counts: dict[tuple[str, str], Counter[int]]) -> Chart:
    """Chart `counts` of final scores, which are keyed by a panel's title and a series."""
    points: dict[str, list[Point]] = defaultdict(list)
    for (panel, series), histogram in zip(counts, histograms(list(counts.values())), strict=True):
        # A band from zero fills the area under the curve.
        points[panel] += [Point(series, at, share, 0, share) for at, share in histogram.items()]
    panels = [Panel(points[panel], panel, "Final score") for panel in points]
    title, caption = f"Final scores by {by}", f"{who} Scores include any handicap."
    return Curves(f"scores-by-{by}", title, caption, panels, "Share of games, per point", "%")
