import pytest

from simulator import BadInputError
from simulator.api import Rules
from simulator.tournament.schedule import make_schedule
from tests.records.made_up import variant_entry


@pytest.mark.parametrize(
    ("sides", "names", "kind", "blocks"),
    [
        (2, "ab", "self-play", {"a": 1, "b": 1}),
        (3, "ab", "self-play", {"a": 1, "b": 1}),
        (2, "cab", "round-robin", {"a v c": 2, "b v c": 2, "a v b": 2}),
        (2, "abc", "gauntlet", {"a v b": 2, "a v c": 2}),
        (2, "ab", "all", {"a": 1, "b": 1, "a v b": 2}),
        (3, "abc", "round-robin", {"a v b v c": 6}),
        (3, "ab", "round-robin", {"a v a v b": 3, "a v b v b": 3}),
        (3, "abc", "gauntlet", {"a v b v b": 3, "a v c v c": 3}),
        (3, "ab", "all", {"a": 1, "b": 1, "a v a v b": 3, "a v b v b": 3}),
        *((sides, "a", kind, {"a": 1}) for sides in (2, 3) for kind in ("all", "gauntlet")),
        (3, "a", "round-robin", {"a": 1}),
    ],
)
def test_each_lineup_plays_each_of_its_seatings_once(sides, names, kind, blocks):
    schedule = make_schedule(kind, tuple(names), sides, 1)
    seatings = {lineup: [] for lineup in schedule.lineups}
    for seating, lineup in zip(schedule.seatings, schedule.lineup_of_seating, strict=True):
        seatings[schedule.lineups[lineup]].append(tuple(names[bot] for bot in seating))
    assert {lineup: len(set(block)) for lineup, block in seatings.items()} == blocks
    assert schedule.games_per_deal == sum(blocks.values())
    for lineup, block in seatings.items():
        assert all(lineup in (" v ".join(sorted(seating)), *set(seating)) for seating in block)


def test_a_game_follows_from_its_id():
    schedule = make_schedule("round-robin", ("a", "b"), 2, 2)
    entry = variant_entry(3, first_deal=50, deal_count=2, games_per_deal=4)
    games = schedule.games(Rules(), entry, range(30_000_000_003, 30_000_000_007))
    assert games.variant == 3
    assert games.deals.tolist() == [50, 51, 51, 51]
    assert games.repeats.tolist() == [1, 0, 0, 1]
    assert games.seatings.tolist() == [[1, 0], [0, 1], [1, 0], [0, 1]]


def test_a_deal_too_large_for_memory_is_refused():
    with pytest.raises(BadInputError, match="over 250,000 games on each deal"):
        make_schedule("round-robin", tuple(map(str, range(100))), 3, 10_000)
