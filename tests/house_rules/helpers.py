"""Random and custom house rules, for tests."""

from dataclasses import replace
from pathlib import Path

from simulator import BadInputError
from tests.engine.helpers import random_rules
from tests.house_rules import probe

PROBE = Path(probe.__file__)


def random_house(rng, *, probing):
    """Return random rules with a turn order and shipped house rules, plus probe.py if `probing`."""
    shipped = [
        f"calm_finish:turns={rng.randint(0, 12)}",
        f"stack_cooldown:turns={rng.randint(0, 3)}",
        f"small_table:size={rng.randint(2, 14)}",
        f"smartie_bonus:points={rng.randint(-2, 4)}",
        f"more_areas:count={rng.choice([1, 2, 3, 100])}",
    ]
    house_rules = rng.sample(shipped, rng.choice([0, 1, 1, 2, 5]))
    if probing:
        house_rules.append(PROBE)
    rules = random_rules(rng)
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
