"""Every preview in `simulator.api` agrees with making the placement on a draft.

Numba compiles the assertions here, so pytest must leave them alone: PYTEST_DONT_REWRITE
"""

import random

import pytest

from simulator import api
from simulator.game.decks import DECKS
from tests.engine.helpers import plain, play, random_rules


@api.inline
def fingerprint(areas, with_pull):
    """Hash each area's size, and its pull if `with_pull` is 1."""
    return areas.size * (
        areas.size * 37 + 11 + (areas.pull * areas.pull * 5 + areas.pull) * with_pull
    )


@api.kernel
def fingerprint_of(table, side, with_pull):
    total = 0
    for batch in range(api.area_batches(table)):
        total += api.total(fingerprint(api.areas_of(table, side, batch), with_pull))
    return total


@api.inline
def previewed_change(table, site, fan, corners, with_pull):
    size, other = api.sizes_made(site, corners)
    change = fingerprint(api.Areas(size, size), 0) + fingerprint(api.Areas(other, other), 0)
    if with_pull:
        made, other_made = api.neutral_made(table, site, fan)
        change = fingerprint(made, 1) + fingerprint(other_made, 1)
    for index in range(api.areas_near(site, corners)):
        change += fingerprint(api.area_left(site, fan, corners, index), with_pull)
        change -= fingerprint(api.area_before(site, corners, index), with_pull)
    return change


@api.inline
def check(table, after, site, fan, at):
    for side, corners in enumerate((fan.first, fan.second, fan.third)):
        with_pull = int(side == 2 and api.neutral_scoring_is_on(table))
        change = fingerprint_of(after, side, with_pull) - fingerprint_of(table, side, with_pull)
        assert (
            change - api.lane(previewed_change(table, site, fan, corners, with_pull), at)
        ) % 2**16 == 0
        assert api.lane(api.largest_after(site, corners), at) == api.largest_area(after, side)


@api.kernel
def check_all(table, hand, mind):
    notes, fan, tried = api.notes(mind), api.fan_of(table, api.faces_in(hand)), 0
    assert notes[0] == api.turn(table) // api.players(table)
    notes[0] += 1
    for index in range(api.spot_count(table, api.smarties(table, api.seat(hand)) > 0)):
        spot = api.open_spot(table, index)
        legal = api.bits_of(api.legal_faces(table, index, fan.faces, api.match_waived(hand)))
        tried += api.count_bits(legal)
        for at in range(api.WIDTH if api.turn(table) >= 2 else 0):
            if legal >> at & 1:
                face, draft = api.lane(fan.faces, at), api.draft_of(table, mind, 0)
                api.place(draft, api.placement_of(spot, face))
                check(table, api.table_of(draft), api.survey(table, mind, spot, True), fan, at)
                if index < api.shore_spots(table):
                    shore = api.survey_shore(table, mind, index - index % api.WIDTH)
                    one_face = api.fan_of(table, api.spread(face))
                    check(table, api.table_of(draft), shore, one_face, index % api.WIDTH)
    assert tried == api.legal_count(hand)


@api.compiled
def check_and_choose(table, hand, mind):
    check_all(table, hand, mind)
    if api.draw(mind, 2):
        return api.best_scoring(table, hand, mind, 6)
    return api.nth_placement(table, hand, api.draw(mind, api.legal_count(hand)))


@api.compiled
def check_and_go_right(table, hand, mind):
    """Choose the placement furthest to the right, but a random one on every eighth turn."""
    check_all(table, hand, mind)
    chosen = api.nth_placement(table, hand, api.draw(mind, api.legal_count(hand)))
    for n in range(api.legal_count(hand) if api.turn(table) % 8 else 0):
        other = api.nth_placement(table, hand, n)
        if api.coordinates(table, api.spot_in(other)) > api.coordinates(table, api.spot_in(chosen)):
            chosen = other
    return chosen


def test_every_preview_of_every_placement_is_right():
    rng, bot = random.Random(8), plain(choose=check_and_choose)
    for seed in range(150):
        assert play([bot], 3, random_rules(rng), seed, debug=True).faults == []


@pytest.mark.parametrize("contacts", ["edges", "pieces"])
@pytest.mark.parametrize("faces", [list(DECKS["standard"]), ["DMMD", "DWWD", "MWWM", "DDMW"]])
def test_previews_are_right_with_more_areas_spots_and_columns_than_lanes(contacts, faces):
    deck = dict.fromkeys(faces, 96 // len(faces))
    rules = api.Rules(deck=deck, min_contacts=1, smarties=30, neutral_contacts=contacts)
    assert play([plain(choose=check_and_choose)], 2, rules, debug=True).faults == []
    wide = play([plain(choose=check_and_go_right)], 1, rules, debug=True)
    assert wide.faults == []
    assert wide.moves.x.max() > 5 * api.WIDTH
