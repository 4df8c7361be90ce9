"""House rules with delayed payoffs. `running` shows the points on every turn, to the same end."""

from simulator.api import Rules

_WHEN = (
    "def points(table, side, running=False):\n    if running or table.turn == table.turns - 1:\n"
)
PAYOFFS = {
    "kept_smarties": f"{_WHEN}        return 12 * table.side_smarties(side)\n    return 0\n",
    "second_area": (
        f"{_WHEN}        kind = table.colour(side)\n"
        "        return table.area(kind, 1) - table.area(kind, 0)\n    return 0\n"
    ),
    "scattered": f"{_WHEN}        return -table.area_count(table.colour(side))\n    return 0\n",
    "half_time": (
        "def points(table, side, running=False):\n"
        "    half = table.turns // 2 - 1\n"
        "    return table.score(side, half) if running or table.turn >= half else 0\n"
    ),
}


def wordings(folder, name, **settings):
    """The rules with this payoff, written for the end and written as a running score."""
    path = folder / f"{name}.py"
    path.write_text(PAYOFFS[name], encoding="utf-8")
    return [Rules(house_rules=[f"{path}{each}"], **settings) for each in ("", ":running=true")]
