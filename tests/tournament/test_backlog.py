import heapq

import pytest

from simulator.records.parts import Span
from simulator.tournament.backlog import MAX_PART_GAMES, Backlog


def test_batches_begin_with_one_deal_and_stay_bounded_in_a_huge_run():
    backlog = Backlog([Span(0, range(10**9))], [6])
    assert backlog.take(2)[0] == [Span(0, range(1))]
    backlog.record_time(Span(0, range(1)), 1e-9)
    assert backlog.take(2)[0] == [Span(0, range(1, 1 + MAX_PART_GAMES // 6))]


def test_small_variants_share_a_job_and_none_is_split_to_fill_it():
    spans = [Span(variant, range(3000)) for variant in range(10)]
    backlog = Backlog(spans, [1] * 10)
    backlog.record_time(Span(0, range(1)), 1e-4)
    assert [backlog.take(1)[0] for _ in range(2)] == [spans[:3], spans[3:6]]


def test_a_core_is_useful_for_half_a_minute_of_work_and_at_least_a_deal():
    backlog = Backlog([Span(0, range(1000)), Span(1, range(200))], [1, 10])
    assert backlog.useful_cores() == 0
    backlog.record_time(Span(0, range(1)), 0.04)  # mostly the cost of starting
    assert backlog.useful_cores() == 0
    backlog.record_time(Span(0, range(1, 4)), 1.96)
    assert backlog.useful_cores() == 3000 * 0.5 / 30
    backlog.record_time(Span(0, range(1)), 600)
    assert backlog.useful_cores() == 1200


@pytest.mark.parametrize("costs", [(1e-4, 0.05), (0.05, 1e-4), (0.01, 0.01)])
def test_cores_finish_together_whether_slow_or_fast_variants_come_last(costs):
    """Plays the backlog on eight imagined workers, which stop short as real ones do."""
    backlog = Backlog([Span(0, range(2000)), Span(1, range(2000))], [1, 1])
    running, now, played = [], 0.0, []
    while backlog or running:
        while backlog and len(running) < 8:
            [(variant, deals), *others], max_seconds = backlog.take(8)
            for span in others:
                backlog.put(span)
            count = min(len(deals), max(1, int(max_seconds / costs[variant])))
            ends = now + count * costs[variant]
            heapq.heappush(running, (ends, variant, deals.start, deals.start + count, deals.stop))
        now, variant, start, reached, stop = heapq.heappop(running)
        backlog.record_time(
            Span(variant, range(start, reached)), (reached - start) * costs[variant]
        )
        backlog.put(Span(variant, range(reached, stop)))
        played += [(variant, deal) for deal in range(start, reached)]
    assert sorted(played) == [(variant, deal) for variant in (0, 1) for deal in range(2000)]
    assert now <= 1.1 * 2000 * sum(costs) / 8
