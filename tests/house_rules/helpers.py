"""Random and custom house rules, for tests."""

from dataclasses import replace
from pathlib import Path

from simulator import BadInputError
from tests.engine.helpers import random_rules
from tests.house_rules import probe, probe_order

PROBE, PROBE_ORDER = Path(probe.__file__), Path(probe_order.__file__)


def probes_in(rules):
    """Return the functions of the probes in force, for the reference."""
    names = {rule.name for rule in rules.house_rules}
    found = [probe.allowed, probe.points, probe.smarties_gained, probe.game_over]
    return found * ("probe" in names) + [probe_order.starting_seat] * ("probe_order" in names)


def random_house(rng, *, probing):
    """Return random rules with a turn order and shipped house rules, and probes if `probing`."""
    shipped = [
        f"calm_finish:turns={rng.randint(0, 12)}",
        f"stack_cooldown:turns={rng.randint(0, 3)}",
        f"small_table:size={rng.randint(2, 14)}",
        f"smartie_bonus:points={rng.randint(-2, 4)}",
        f"more_areas:count={rng.choice([1, 2, 3, 100])}",
        f"upper_level:extra={rng.randint(-2, 9)}",
        f"smartie_back:points={rng.randint(0, 5)}",
        f"target_score:target={rng.randint(3, 40)}",
    ]
    house_rules = rng.sample(shipped, rng.choice([0, 1, 1, 2, 3, 8]))
    if probing:
        house_rules.append(PROBE)
    rules = random_rules(rng)
    if rng.random() < 0.5:
        leader = PROBE_ORDER if probing else f"leader_begins:rounds={rng.choice([1, 2, 48])}"
        unplayed = rules.unplayed_tiles + rules.turns % rules.players
        return replace(rules, unplayed_tiles=unplayed, house_rules=[*house_rules, leader])
    seats = list(range(rules.players))
    while True:
        own = seats + rng.choices(seats, k=rng.randint(1, 9))
        try:
            order = rng.choice(["clockwise", "snake", own, own])
            return replace(rules, turn_order=order, house_rules=house_rules)
        except BadInputError:
            continue


def rule_in(folder, text, name="mine"):
    """Write a house rule's source to a file in `folder`, and return its path."""
    (path := folder / f"{name}.py").write_text(text)
    return str(path)
