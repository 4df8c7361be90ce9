"""The charts of the base variant: seats, bots, the course of a game, and final scores."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from simulator.analysis.evidence import Evidence
from simulator.report.charts.chart import Chart, file_name
from simulator.report.charts.drawing import MAX_SERIES, Cell, Panel, Point, curves, dots, heat_maps
from simulator.report.charts.points import fair_mark, point_of, whose
from simulator.report.phrases import bare, percent, percent_sign, seat_name, wins
from simulator.words import capital

_MAX_BOTS = 24
_MAX_BINS = 60


def seat_charts(evidence: Evidence) -> Iterator[Chart]:
    panels = [
        Panel(
            f"{family.players} players" * (len(evidence.families) > 1),
            [
                point_of(seat, lineup, capital(seat_name(family, side)[4:]), bare(seat))
                for lineup in family.lineups[:MAX_SERIES]
                for side, seat in enumerate(evidence.seats(family, family.base, lineup))
            ],
            mark=fair_mark(family, "first_seat_result"),
        )
        for family in evidence.families
    ]
    if panels := [panel for panel in panels if panel.points]:
        caption = f"{whose(evidence)} Bars are 95% intervals, and a draw is a shared win."
        draw = partial(dots, panels, "Share of the wins", "%")
        yield Chart("seats", "Each seat's share of the wins", caption, draw)


def bot_charts(evidence: Evidence) -> Iterator[Chart]:
    ratings = evidence.ratings.drop_nulls(["elo_low", "elo_high"]).head(_MAX_BOTS)
    if ratings.is_empty():
        return
    cut = f" These are the first {_MAX_BOTS} bots." * (len(evidence.ratings) > _MAX_BOTS)
    rows = ratings.select("bot", "elo", "elo_low", "elo_high").iter_rows()
    points = [
        Point("", bot, elo, low, high, f"{elo:+z.0f}".replace("-", "−"))
        for bot, elo, low, high in rows
    ]
    caption = "With 95% intervals. A bot 200 Elo ahead takes three quarters of the wins." + cut
    few = len(ratings) <= 6
    yield Chart("ratings", "Ratings", caption, partial(dots, [Panel("", points)], "Elo", ""), few)

    bots = ratings["bot"].to_list()
    cells = [
        Cell(
            row["opponent"],
            row["bot"],
            100 * row["result"],
            f"{percent(row['result'])}%",
            detail=f"{wins(row['wins'])} to {wins(row['opponent_wins'])}",
        )
        for row in evidence.leaderboard.head_to_head.drop_nulls("result").iter_rows(named=True)
        if row["bot"] in bots and row["opponent"] in bots
    ]
    if cells:
        axes = (("Opponent", bots), ("Bot", bots))
        draw = partial(heat_maps, {"": cells}, axes, "Share of the wins, in percent", (0, 100))
        caption = "The row's share of the wins that it and the column took, and the wins of each."
        if evidence.base.parsed_rules().sides == 3:
            caption += " Games that a third bot won are left out, so even is 50% here too."
        caption += cut
        yield Chart("head-to-head", "Head to head", caption, draw, few)


def lead_charts(evidence: Evidence) -> Iterator[Chart]:
    if not (home := evidence.home):
        return
    first = seat_name(home, 0)
    rival = "the mean of the other two" if home.sides == 3 else "the other side's"
    for metric, title, what, axis, unit, mark in (
        (
            "first_seat_edge",
            f"{capital(first)}'s lead over time",
            f"Its score less {rival}, after each round.",
            "Mean lead, in points",
            "",
            (0.0, "level"),
        ),
        (
            "leader_result",
            "How well a lead predicts the winner",
            "The final result of whoever leads alone after each round.",
            "Games won by the leader",
            "%",
            (100 * home.fair, "chance"),
        ),
    ):
        points = [
            point_of(reading, lineup, int(reading.key or 0))
            for lineup in home.lineups[:MAX_SERIES]
            for reading in evidence.readings(home.base, lineup, metric)
        ]
        if points:
            caption = f"{what} {whose(evidence)} Bands are 95% intervals."
            draw = partial(curves, [Panel("", points, "Round", mark)], axis, unit)
            yield Chart(
                metric.replace("_", "-").replace("edge", "lead"), title, caption, draw, minor=True
            )


def own_charts(evidence: Evidence) -> Iterator[Chart]:
    if not (home := evidence.home):
        return
    lineups = list(dict.fromkeys((*home.lineups, *home.mixed)))[:_MAX_BOTS]
    for metric in evidence.own:
        readings = (evidence.reading(home.base, lineup, metric.name) for lineup in lineups)
        if points := [point_of(r, "", r.lineup, bare(r)) for r in readings if r]:
            caption = f"{metric.summary[:300]}. Bars are 95% intervals."
            draw = partial(dots, [Panel("", points)], metric.name, percent_sign(metric))
            yield Chart(file_name("metric", metric.name), metric.name, caption, draw, minor=True)


def score_charts(evidence: Evidence) -> Iterator[Chart]:
    if not (home := evidence.home):
        return
    survey = evidence.survey
    if home.self_play:
        sides = {side: capital(seat_name(home, side)[4:]) for side in range(home.sides)}
        counts = {
            bot: {name: survey.by_side[bot, side] for side, name in sides.items()}
            for bot in home.lineups[:MAX_SERIES]
        }
        caption = "Each bot plays itself. Scores include any handicap."
        yield _distribution("scores-by-seat", "Final scores by seat", caption, counts)
    if bots := [bot for bot in evidence.ratings["bot"] if bot in survey.by_bot]:
        counts = {"": {bot: survey.by_bot[bot] for bot in bots[:MAX_SERIES]}}
        cut = f" These are the strongest {MAX_SERIES}." * (len(bots) > MAX_SERIES)
        caption = "In games against other bots. Scores include any handicap." + cut
        yield _distribution("scores-by-bot", "Final scores by bot", caption, counts)


def _distribution(
    name: str, title: str, caption: str, counts: dict[str, dict[str, Counter[int]]]
) -> Chart:
    every = [own for panel in counts.values() for own in panel.values()]
    low, high = min(map(min, every)), max(map(max, every))
    # Few games want wide bins, or the curve is mostly noise.
    bins = min(max(round(2 * min(own.total() for own in every) ** (1 / 3)), 8), _MAX_BINS)
    step = (high - low) // bins + 1

    def points(series: str, own: Counter[int]) -> Iterator[Point]:
        for start in range(low - step, high + step + 1, step):
            share = 100 * sum(own[start + more] for more in range(step)) / own.total() / step
            yield Point(series, start + (step - 1) / 2, share, 0, share)

    panels = [
        Panel(heading, [p for series in panel.items() for p in points(*series)], "Final score")
        for heading, panel in counts.items()
    ]
    return Chart(name, title, caption, partial(curves, panels, "Share of games, per point", "%"))
