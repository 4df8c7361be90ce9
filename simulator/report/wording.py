"""How numbers, metrics, seats and runs are written.

A terminal's table gives a figure as it is stored, such as `0.383 ±0.003`. A report is for readers
who know the game and no statistics, so it uses percentages, units and a true minus sign.
"""

import math
from collections.abc import Iterable

from simulator.analysis.evidence.measurements import Figure, VariantGroup
from simulator.analysis.measures import Metric
from simulator.analysis.metrics import METRICS
from simulator.analysis.runs import Runs
from simulator.records.labels import ORDINALS, STARTING, TODAY, is_named, unusual_rules
from simulator.records.manifest import HUMAN, VariantEntry
from simulator.report.tables import MISSING
from simulator.words import capital, counted, listed

#: For each metric: what a sentence calls it, the title of its axis, and the heading of its figures.
_METRIC_WORDS = {
    "first_seat_result": (
        "the first seat's share of the wins",
        "Share of the wins",
        "First seat's wins",
    ),
    "seat_gap": (
        "the best seat's lead over the worst",
        "Lead, in wins per 100 games",
        "Best seat's lead, in wins per 100",
    ),
    "draw_rate": ("the share of drawn games", "Share of games", "Drawn games"),
    "mean_margin": ("the winning margin", "Points", "Winning margin, in points"),
    "relative_margin": (
        "the winning margin",
        "Share of the winner's score",
        "Winning margin, out of the winner's score",
    ),
    "mean_legal": ("the choice of placements", "Ways to place a tile", "Ways to place a tile"),
    "lead_changes": ("the number of changes of leader", "Changes a game", "Changes of leader"),
    "comeback_rate": ("the share of comebacks", "Share of winners", "Winners behind at half-time"),
    "lucky_result": (
        "the luck of the draw",
        "Share of the wins",
        "Games won by the side that drew most of its own colour",
    ),
    "luck": ("luck", "Share of the result", "Part of the result that the shuffle decides"),
    "game_length": ("the length of a game", "Turns", "Turns in a game"),
    "stacks": ("the number of stacks", "Stacks a game", "Tiles stacked in a game"),
    "secures": ("the number of tiles secured", "Tiles a game", "Tiles secured in a game"),
    "trades_done": ("the number of trades", "Trades a game", "Trades in a game"),
    "late_smarties": (
        "the share of smarties spent late",
        "Share of the smarties spent",
        "Smarties spent in the last quarter",
    ),
    "skill": ("the stronger bot's share of the wins", "Share of the wins", "Skill"),
    "bot_result": ("the share of its games that the bot wins", "Games won", "Games won"),
}
_BOT_WORDS = {
    "random": "plays at random",
    "greedy": "takes the most points that it can see",
    "thrifty": "takes points at once, but saves its smarties",
    "casual": "overlooks things as a person might, at a level from 1 to 5",
    "expert": "is a strong player",
    "mcts": "is a strong player that looks ahead",
    "master": "is the strongest",
}
_MAX_BOT_LIST_LENGTH = 60


# Plain numbers


def number(value: float | None, places: int, sign: str = "") -> str:
    """Round to `places` decimal places. With `sign="+"`, a positive number shows its sign."""
    return MISSING if value is None else f"{value:{sign}z,.{places}f}"


def plus_minus(
    value: float | None, low: float | None, high: float | None, places: int, sign: str = ""
) -> str:
    """Write `0.383 ±0.003`. If the interval is uneven, its further end gives the margin."""
    if value is None or low is None or high is None:
        return number(value, places, sign)
    return f"{number(value, places, sign)} ±{number(max(value - low, high - value), places)}"


def from_to(low: float | None, high: float | None, places: int, sign: str = "") -> str:
    if low is None:
        return MISSING
    return f"{number(low, places, sign)} to {number(high, places, sign)}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    unit, size = ("s", 1.0) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{number(seconds / size, 1 if seconds / size < 10 else 0)} {unit}"


def rough_count(count: float) -> str:
    """Round up to two significant digits."""
    step = 10 ** max(math.floor(math.log10(max(count, 1))) - 1, 0)
    return f"{math.ceil(count / step) * step:,}"


def win_count(wins: float) -> str:
    """Write a number of wins, which has a fraction if some were shared."""
    return number(wins, 1).removesuffix(".0")


def table_places(metric: Metric, values: Iterable[float] = ()) -> int:
    """Choose a metric's decimal places in a terminal. A user's metric goes by its `values`."""
    if metric.in_hundredths:
        return 3
    largest = max(map(abs, values), default=0) if metric.formula else 0
    return min(max(2 - math.floor(math.log10(largest or 1)), 2), 9)


# Figures in a report


def true_minus(text: str) -> str:
    return text.replace("-", "−")


def elo(rating: float) -> str:
    return true_minus(f"{rating:+z.0f}")


def percent(share: float) -> str:
    """Write a share as a percentage, without the percent sign."""
    return amount(METRICS["seat_result"], share)


def in_units(metric: Metric, value: float) -> float:
    """Scale a share, or a difference of shares, to percent."""
    return value * 100 if metric.in_hundredths else value


def amount(metric: Metric, value: float, places: int = 1, sign: str = "") -> str:
    """Write a value without its unit. A share is never rounded to 0 or to 100."""
    if metric.kind == "share" and not sign and 1e-12 < value < 1 - 1e-12:
        smallest = 10.0 ** -(places + 2)
        value = min(max(value, smallest), 1 - smallest)
    return true_minus(number(in_units(metric, value), places, sign))


def places_for_width(metric: Metric, width: float) -> int:
    """Choose enough decimal places to tell apart the ends of an interval of this width."""
    width = in_units(metric, width)
    if metric.formula and width > 0:  # a user's metric may be of any size
        return min(max(math.ceil(math.log10(2.5 / width)), 1), 9)
    return 2 if 0 < width < 0.25 else 1


def percent_sign(metric: Metric) -> str:
    return "%" if metric.kind in ("share", "portion") or metric.name == "relative_margin" else ""


def difference_unit(metric: Metric) -> str:
    """Return the unit of a difference in the metric, or "" if it has none."""
    if metric.in_hundredths:
        return "percentage points"
    return "points" if metric.name == "mean_margin" else ""


def with_unit(text: str, unit: str) -> str:
    return f"{text} {unit}" if unit else text


def value_only(figure: Figure) -> str:
    """Write `41.4%`."""
    return _round_like(figure, figure.value) + percent_sign(figure.metric)


def with_margin(figure: Figure) -> str:
    """Write `41.4% ±0.5`."""
    return f"{value_only(figure)} {margin_of(figure)}"


def margin_of(figure: Figure) -> str:
    return f"±{_round_like(figure, figure.margin)}"


def roughly(figure: Figure, value: float | None = None) -> str:
    """Write the figure, or another value like it, for a reader in a hurry: `41%` or `2.5`."""
    value = figure.value if value is None else value
    places = int(0 < abs(in_units(figure.metric, value)) < 10)
    return amount(figure.metric, value, places) + percent_sign(figure.metric)


def with_interval(figure: Figure, unit: str = "") -> str:
    """Write `41.4% of the wins (40.9% to 41.9%)`, where `unit` is "of the wins"."""
    sign = percent_sign(figure.metric)
    if not unit and not sign:
        unit = difference_unit(figure.metric)
    low, high = (_round_like(figure, end) + sign for end in (figure.low, figure.high))
    interval = "too few deals for an interval" if math.isnan(figure.low) else f"{low} to {high}"
    return f"{with_unit(value_only(figure), unit)} ({interval})"


def signed_with_interval(change: Figure) -> str:
    """Write `+8.4 percentage points (+7.9 to +8.9)`."""
    ends = (change.value, change.low, change.high)
    value, low, high = (_round_like(change, end, "+") for end in ends)
    return f"{with_unit(value, difference_unit(change.metric))} ({low} to {high})"


def _round_like(figure: Figure, value: float, sign: str = "") -> str:
    return amount(figure.metric, value, places_for_width(figure.metric, figure.width), sign)


# Metrics, seats and runs


def metric_phrase(metric: Metric) -> str:
    """Return what a sentence calls the metric."""
    return _metric_words(metric.name)[0]


def metric_title(metric: Metric) -> str:
    """Return `metric_phrase` for the start of a sentence. A user's name for it is not changed."""
    return metric.name if metric.formula else capital(metric_phrase(metric))


def axis_title(metric: Metric) -> str:
    return _metric_words(metric.name)[1]


def column_heading(name: str) -> str:
    return _metric_words(name)[2]


def _metric_words(name: str) -> tuple[str, str, str]:
    return _METRIC_WORDS.get(name, (name, name, name))


def side_name(group: VariantGroup, side: int) -> str:
    """Write `first seat`, or with four players `first team`."""
    return f"{ORDINALS[side]} {'team' if group.players == 4 else 'seat'}"


def rules_name(runs: Runs, entry: VariantEntry) -> str:
    """Return what a sentence calls a variant, once it is clear how many play."""
    label = runs.labels[entry.variant]
    if label == STARTING:
        return f"the {label.lower()}"
    is_usual = not (is_named(entry) or unusual_rules(entry, runs.house_rules))
    has_other_bots = any(key.startswith("bots.") for key in entry.swept)
    return TODAY.lower() if label == TODAY or (is_usual and not has_other_bots) else f"“{label}”"


def who_played(group: VariantGroup, lineup: str) -> str:
    """Write `when expert plays itself`, or for several bots `when casual and expert meet`."""
    if lineup == HUMAN:
        return "between people"
    if group.self_play:
        return f"when {lineup} plays itself"
    return f"when {listed(lineup.split(' v '))} meet"


def describe_bots(entry: VariantEntry) -> str:
    """Tell a reader who has never met them what a variant's bots are. It is "" if people played."""
    names = [bot.name for bot in entry.bots if bot.name != HUMAN]
    kinds = dict.fromkeys(name.partition(":")[0] for name in names)
    known = [f"{kind} {_BOT_WORDS[kind]}" for kind in kinds if kind in _BOT_WORDS]
    text = f"The games were played by programs, or bots{': ' * bool(known)}{'; '.join(known)}."
    return f"{text} People may play differently." if names else ""


def run_facts(runs: Runs, variant: int = 0) -> list[str]:
    """Describe the runs in a few words each: games, variants, players and a variant's bots."""
    facts = [counted(runs.games, "game")]
    if len(runs.entries) > 1:
        facts.append(f"{len(runs.entries):,} sets of rules")
    players = sorted({entry.rules["players"] for entry in runs.entries})
    bots = [bot.name for bot in runs.entries[variant].bots]
    return [
        *facts,
        f"{listed(players)} players",
        listed(bots) if len(listed(bots)) <= _MAX_BOT_LIST_LENGTH else counted(len(bots), "bot"),
    ]
