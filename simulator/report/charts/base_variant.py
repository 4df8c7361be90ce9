"""The charts of the base variant: its bots and seats, how it is played, its leads and scores."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from simulator.analysis.evidence.bots import league_history
from simulator.analysis.evidence.collect import Evidence
from simulator.analysis.evidence.measurements import VariantGroup
from simulator.analysis.evidence.play import histograms
from simulator.report.charts.chart import (
    Chart,
    fair_line,
    file_name,
    panel_title,
    to_point,
    who_plays,
)
from simulator.report.charts.drawing import (
    MAX_SERIES,
    Cell,
    HeatAxis,
    Panel,
    Point,
    Reference,
    curves,
    dots,
    heat_maps,
)
from simulator.report.wording import elo, percent, percent_sign, side_name, value_only, win_count
from simulator.words import capital

_MAX_BOTS = 24
#: With no more bots than this, the ratings and the head-to-head map stand side by side.
_FEW_BOTS = 6
_MAX_OPENINGS = 12


def bot_charts(evidence: Evidence) -> Iterator[Chart]:
    ratings = evidence.ratings.drop_nulls(["elo_low", "elo_high"]).head(_MAX_BOTS)
    if ratings.is_empty():
        return
    cut = f" These are the first {_MAX_BOTS} bots." if len(evidence.ratings) > _MAX_BOTS else ""
    narrow = len(ratings) <= _FEW_BOTS
    rows = ratings.select("bot", "elo", "elo_low", "elo_high").iter_rows()
    points = [Point("", bot, rating, low, high, elo(rating)) for bot, rating, low, high in rows]
    caption = "With 95% intervals. A bot 200 Elo ahead takes three quarters of the wins." + cut
    yield Chart("ratings", "Ratings", caption, partial(dots, [Panel(points)], "Elo", ""), narrow)

    bots = ratings["bot"].to_list()
    cells = [
        Cell(
            column=row["opponent"],
            row=row["bot"],
            shade=100 * row["result"],
            text=f"{percent(row['result'])}%",
            detail=f"{win_count(row['wins'])} to {win_count(row['opponent_wins'])}",
        )
        for row in evidence.leaderboard.head_to_head.drop_nulls("result").iter_rows(named=True)
        if row["bot"] in bots and row["opponent"] in bots
    ]
    if cells:
        axes = HeatAxis("Opponent", bots), HeatAxis("Bot", bots)
        draw = partial(heat_maps, {"": cells}, *axes, "Share of the wins, in percent", (0, 100))
        caption = "The row's share of the wins that it and the column took, and the wins of each."
        if evidence.base.parsed_rules().sides == 3:
            caption += " Games that a third bot won are left out, so even is 50% here too."
        yield Chart("head-to-head", "Head to head", caption + cut, draw, narrow)


def history_charts(evidence: Evidence) -> Iterator[Chart]:
    """Chart the ratings of the league's bots that have the most versions."""
    rated = [
        Point(version.bot, version.number, row["elo"], row["elo_low"], row["elo_high"])
        for version, row, _ in league_history(evidence)
        if row and row["elo_low"] is not None
    ]
    counts = Counter(point.series for point in rated).most_common(MAX_SERIES)
    if bots := [bot for bot, versions in counts if versions > 1]:
        points = [point for bot in bots for point in rated if point.series == bot]
        caption = "Every version is rated on all of the league's games. Bands are 95% intervals."
        if len(bots) == 1:  # a single series has no legend
            caption = f"The bot is {bots[0]}. {caption}"
        draw = partial(curves, [Panel(points, x_title="Version")], "Elo", "")
        yield Chart("history", "Ratings, version by version", caption, draw)


def seat_charts(evidence: Evidence) -> Iterator[Chart]:
    panels = []
    for group in evidence.groups:
        points = [
            to_point(seat, lineup, capital(side_name(group, side)), value_only(seat))
            for lineup in group.lineups[:MAX_SERIES]
            for side, seat in enumerate(group.seats(group.base, lineup))
        ]
        if points:
            reference = fair_line(group, "first_seat_result")
            panels.append(Panel(points, panel_title(evidence, group), reference=reference))
    if panels:
        who = who_plays(evidence.groups[0])
        caption = f"{who} Bars are 95% intervals, and a draw is a shared win."
        draw = partial(dots, panels, "Share of the wins", "%")
        yield Chart("seats", "Each seat's share of the wins", caption, draw)


def own_metric_charts(evidence: Evidence) -> Iterator[Chart]:
    if not (group := evidence.base_group):
        return
    lineups = list(dict.fromkeys((*group.lineups, *group.mixed)))[:_MAX_BOTS]
    for metric in evidence.own_metrics:
        measurements = group.by_lineup(group.base, lineups, metric.name)
        if points := [to_point(m, "", m.lineup, value_only(m)) for m in measurements]:
            caption = f"{metric.summary[:300]}. Bars are 95% intervals."
            draw = partial(dots, [Panel(points)], metric.name, percent_sign(metric))
            yield Chart(file_name("metric", metric.name), metric.name, caption, draw, narrow=True)


def smartie_charts(evidence: Evidence) -> Iterator[Chart]:
    if not (group := evidence.base_group):
        return
    panels = []
    for metric, title in (("stacks_by_turn", "Stacking"), ("secures_by_turn", "Securing")):
        points = _points_over_time(group, metric)
        if any(point.value for point in points):
            panels.append(Panel(points, title, "Turn"))
    if panels:
        caption = f"How often each turn takes one. {who_plays(group)} Bands are 95% intervals."
        draw = partial(curves, panels, "Share of games", "%")
        yield Chart("smarties", "When smarties are spent", caption, draw)


def opening_charts(evidence: Evidence) -> Iterator[Chart]:
    if not (group := evidence.base_group) or not group.strongest_bots:
        return
    bot = group.strongest_bots[0]
    if not (openings := group.get_all(group.base, bot, "opening_result")):
        return
    best_known = sorted(openings, key=lambda m: m.width)[:_MAX_OPENINGS]
    best_first = sorted(best_known, key=lambda m: -m.value)
    points = [to_point(m, "", m.key or "", value_only(m)) for m in best_first]
    caption = f"{bot} plays itself. A tile is spelt by rows, in dark, milk and white."
    if len(points) < len(openings):
        caption += f" These are the {len(points)} best known of {len(openings)}."
    caption += " Bars are 95% intervals."
    overall = Reference(100 * group.seats(group.base, bot)[0].value, "any opening")
    draw = partial(dots, [Panel(points, reference=overall)], "Games won by the first seat", "%")
    yield Chart("openings", "Which openings pay", caption, draw, narrow=True)


def colour_charts(evidence: Evidence) -> Iterator[Chart]:
    if not (group := evidence.base_group):
        return
    points = [
        to_point(colour, bot, colour.key or "", value_only(colour))
        for bot in group.strongest_bots
        for colour in group.get_all(group.base, bot, "colour_result")
    ]
    if points:
        who = who_plays(group, len(group.strongest_bots))
        caption = f"Compared within each seat. {who} Bars are 95% intervals."
        panel = Panel(points, reference=Reference(100 * group.fair, "even"))
        draw = partial(dots, [panel], "Games won", "%")
        yield Chart("colours", "Which colours pay", caption, draw, narrow=True)


def lead_charts(evidence: Evidence) -> Iterator[Chart]:
    if not (group := evidence.base_group):
        return
    ending = f"after each round. {who_plays(group)} Bands are 95% intervals."
    if points := _points_over_time(group, "first_seat_edge"):
        others = "the mean of the other two" if group.sides == 3 else "the other side's"
        panel = Panel(points, x_title="Round", reference=Reference(0.0, "level"))
        yield Chart(
            "first-seat-lead",
            f"The {side_name(group, 0)}'s lead over time",
            f"Its score less {others}, {ending}",
            partial(curves, [panel], "Mean lead, in points", ""),
            narrow=True,
        )
    if points := _points_over_time(group, "leader_result"):
        panel = Panel(points, x_title="Round", reference=Reference(100 * group.fair, "chance"))
        yield Chart(
            "leader-result",
            "How well a lead predicts the winner",
            f"The final result of whoever leads alone {ending}",
            partial(curves, [panel], "Games won by the leader", "%"),
            narrow=True,
        )


def score_charts(evidence: Evidence) -> Iterator[Chart]:
    if not (group := evidence.base_group):
        return
    scan = evidence.scan
    if group.self_play:
        counts = {
            (bot, capital(side_name(group, side))): scan.scores_by_side[bot, side]
            for bot in group.lineups[:MAX_SERIES]
            for side in range(group.sides)
        }
        caption = "Each bot plays itself. Scores include any handicap."
        yield _histogram_chart("scores-by-seat", "Final scores by seat", caption, counts)
    if bots := [bot for bot in evidence.ratings["bot"] if bot in scan.scores_by_bot]:
        counts = {("", bot): scan.scores_by_bot[bot] for bot in bots[:MAX_SERIES]}
        caption = "In games against other bots. Scores include any handicap."
        if len(bots) > MAX_SERIES:
            caption += f" These are the strongest {MAX_SERIES}."
        yield _histogram_chart("scores-by-bot", "Final scores by bot", caption, counts)


def _points_over_time(group: VariantGroup, metric: str) -> list[Point]:
    """Make a series for each lineup, of a metric whose keys are turns or rounds."""
    return [
        to_point(measurement, lineup, int(measurement.key or 0))
        for lineup in group.lineups[:MAX_SERIES]
        for measurement in group.get_all(group.base, lineup, metric)
    ]


def _histogram_chart(
    name: str, title: str, caption: str, counts: dict[tuple[str, str], Counter[int]]
) -> Chart:
    """Chart `counts` of final scores, which are keyed by a panel's title and a series."""
    points: dict[str, list[Point]] = {}
    for (panel, series), histogram in zip(counts, histograms(list(counts.values())), strict=True):
        # A band from zero fills the area under the curve.
        points.setdefault(panel, []).extend(
            Point(series, score, share, 0, share) for score, share in histogram.items()
        )
    panels = [Panel(points[panel], panel, "Final score") for panel in points]
    return Chart(name, title, caption, partial(curves, panels, "Share of games, per point", "%"))
