"""Metrics and figures as a report words them, for readers who know the game and no statistics."""

import math
from typing import NamedTuple

from simulator.analysis.evidence import Family, Reading
from simulator.analysis.measures import Metric
from simulator.analysis.metrics import METRICS
from simulator.report.wording import number
from simulator.words import capital, listed

_NAMES = {
    "first_seat_result": "the first seat's share of the wins",
    "seat_gap": "the gap between the best and the worst seat",
    "draw_rate": "the share of drawn games",
    "mean_margin": "the winning margin",
    "mean_legal": "the number of legal placements a turn",
    "lead_changes": "the number of lead changes a game",
    "skill": "the stronger bot's share of the wins",
    "bot_result": "the share of its games that the bot wins",
}
_ORDINALS = ("first", "second", "third")


class Estimated(NamedTuple):
    """As much of a `Reading` as a figure in words needs."""

    metric: Metric
    value: float
    low: float
    high: float


def name_of(metric: Metric) -> str:
    return _NAMES.get(metric.name, metric.name)


def title_of(metric: Metric) -> str:
    """To open a sentence with. A user's name for it stays as it is."""
    return metric.name if metric.formula else capital(name_of(metric))


def seat_name(family: Family, side: int) -> str:
    return f"the {_ORDINALS[side]} {'team' if family.players == 4 else 'seat'}"


def seat_numbers(family: Family, side: int) -> str:
    seats = [seat for seat, own in enumerate(family.rules.side_by_seat) if own == side]
    return f"seat{'s' * (len(seats) > 1)} {listed(seats)}"


def playing(family: Family, lineup: str) -> str:
    """What opens a sentence about a lineup's games."""
    return f"When {lineup} plays itself" if family.self_play else f"In {lineup}"


def percent(share: float) -> str:
    """With no sign for its unit."""
    return amount(METRICS["seat_result"], share)


def wins(count: float) -> str:
    """A shared win is a part of one."""
    return number(count, 1).removesuffix(".0")


def in_units(metric: Metric, value: float) -> float:
    return value * 100 if metric.in_hundredths else value


def amount(metric: Metric, value: float, places: int = 1, sign: str = "") -> str:
    """A figure with no unit. A share is never rounded to all or nothing."""
    if metric.kind == "share" and not sign and 1e-12 < value < 1 - 1e-12:
        least = 10.0 ** -(places + 2)
        value = min(max(value, least), 1 - least)
    return number(in_units(metric, value), places, sign).replace("-", "−")


def percent_sign(metric: Metric) -> str:
    return "%" * (metric.kind in ("share", "portion"))


def unit(metric: Metric) -> str:
    """That of a difference."""
    return (
        " percentage points" if metric.in_hundredths else " points" * (metric.name == "mean_margin")
    )


def figure(reading: Reading | Estimated, of: str = "") -> str:
    """`41.4% of the wins (40.9% to 41.9%)`, if `of` is ` of the wins`."""
    metric, places = reading.metric, places_for(reading.metric, reading.low, reading.high)
    value, low, high = (
        amount(metric, end, places) + percent_sign(metric)
        for end in (reading.value, reading.low, reading.high)
    )
    ends = "too few deals for an interval" if math.isnan(reading.low) else f"{low} to {high}"
    return f"{value}{of or unit(metric) * (not percent_sign(metric))} ({ends})"


def bare(reading: Reading) -> str:
    places = places_for(reading.metric, reading.low, reading.high)
    return amount(reading.metric, reading.value, places) + percent_sign(reading.metric)


def change(reading: Reading) -> str:
    """`+8.4 percentage points (+7.9 to +8.9)`."""
    ends = [end or 0.0 for end in (reading.difference_low, reading.difference_high)]
    places = places_for(reading.metric, *ends)
    value, low, high = (
        amount(reading.metric, end, places, "+") for end in (reading.difference or 0.0, *ends)
    )
    return f"{value}{unit(reading.metric)} ({low} to {high})"


def places_for(metric: Metric, low: float, high: float) -> int:
    """Enough decimal places that an interval's ends differ."""
    width = in_units(metric, high - low)
    if metric.formula and width > 0:  # a user's may be of any size
        return min(max(math.ceil(math.log10(2.5 / width)), 1), 9)
    return 2 if 0 < width < 0.25 else 1


def roughly(count: float) -> str:
    """Rounded up to two digits."""
    step = 10 ** max(math.floor(math.log10(max(count, 1))) - 1, 0)
    return f"{math.ceil(count / step) * step:,}"
