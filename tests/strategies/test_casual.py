"""The levels of `casual`, and how a report uses bots of different skill."""

import random
from itertools import pairwise

import numpy as np

import simulator
from simulator.api import Rules
from tests.analysis.made_up import write_run
from tests.commands import edit_manifest, manifest
from tests.engine.helpers import built_in, play
from tests.house_rules.helpers import random_house
from tests.report.runs import handicap
from tests.report.undrawn import report_on
from tests.strategies.duels import duel

LEVELS = [built_in("casual", level=level) for level in range(1, 6)]


def test_each_level_beats_the_one_below():
    for lower, higher in pairwise([built_in("random"), *LEVELS, built_in("expert")]):
        outcome = duel(higher, lower, 600)
        assert outcome.result - outcome.error > 0.5
    assert duel(LEVELS[0], built_in("greedy"), 600).result < 0.45


def test_casual_breaks_no_rule_and_obeys_its_switches():
    rng = random.Random(3)
    for trial in range(40):
        rules = random_house(rng, probing=trial % 8 == 0)
        bot = built_in("casual", level=1 + trial % 5, stack=trial % 3 > 0)
        assert play([bot], 3, rules).faults == []
    off = built_in("casual", level=5, stack=False, secure=False, trade=False)
    on, off = (play([bot], 40, Rules(players=3, smarties=48)).moves for bot in (LEVELS[4], off))
    for moves, taken in ((on, True), (off, False)):
        assert [bool((c > 0).any()) for c in (moves.stacked, moves.secured, moves.trade_done)] == [
            taken
        ] * 3


def test_a_run_records_the_order_of_its_bots_by_skill(tmp_path):
    bots = ["expert", "casual:level=4,name=aunt", "greedy", "casual", "master:effort=1"]
    simulator.sweep(bots=bots, games=5, workers=0, out=tmp_path, progress=False)
    entered = manifest(tmp_path)["variants"][0]["bots"]
    ladder = sorted((bot["rung"], bot["name"]) for bot in entered if bot["rung"])
    assert [name for _, name in ladder] == ["casual", "aunt", "expert", "master:effort=1"]


def test_the_report_says_over_which_range_of_skill_a_remedy_holds(tmp_path):
    rng, names = np.random.default_rng(1), ["d", "c", "b", "a"]  # the weakest first

    def made_up_variant(firsts, points):
        shares = {name: (first, 1 - first) for name, first in zip(names, firsts, strict=True)}
        return handicap(rng, points, shares, 4000)

    def set_rungs(stored):
        for bot in (bot for entry in stored["variants"] for bot in entry["bots"]):
            bot["rung"] = [0, names.index(bot["name"])]

    path = write_run(
        tmp_path,
        made_up_variant([0.45, 0.4, 0.35, 0.3], 0),
        made_up_variant([0.62, 0.535, 0.51, 0.5], 5),
    )
    edit_manifest(path, set_rungs)
    report = report_on(path)
    assert "with d, where 50 is fair" in report.cards[0].fairness
    (section,) = (section for section in report.sections if section.anchor == "skill")
    picture = section.charts[0].svg(700)
    places = [picture.index(f">{name}</text>") for name in names]
    assert places == sorted(places)
