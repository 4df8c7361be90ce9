import heapq

import pytest

from simulator.records.parts import Span
from simulator.tournament.backlog import MAX_PART_GAMES, Backlog
from simulator.workers.machine import usable_cores


def test_batches_begin_with_one_deal_and_stay_bounded_in_a_huge_run():
    backlog = Backlog([Span(0, range(10**9))], [6])
    assert backlog.take(2)[0] == [Span(0, range(1))]
    backlog.learn(Span(0, range(1)), 1e-9)
    assert backlog.take(2)[0] == [Span(0, range(1, 1 + MAX_PART_GAMES // 6))]


def test_small_variants_share_a_job_and_none_is_split_to_fill_it():
    spans = [Span(variant, range(3000)) for variant in range(10)]
    backlog = Backlog(spans, [1] * 10)
    backlog.learn(Span(0, range(1)), 1e-4)
    assert [backlog.take(1)[0] for _ in range(2)] == [spans[:3], spans[3:6]]


def test_a_core_is_useful_for_half_a_minute_of_work_and_at_least_a_deal():
    backlog = Backlog([Span(0, range(1000)), Span(1, range(200))], [1, 10])
    assert backlog.useful_cores() == 0
    backlog.learn(Span(0, range(1)), 0.04)  # mostly the cost of starting
    assert backlog.useful_cores() == 0
    backlog.learn(Span(0, range(1, 4)), 1.96)
    assert backlog.useful_cores() == 3000 * 0.5 / 30
    backlog.learn(Span(0, range(1)), 600)
    assert backlog.useful_cores() == 1200


@pytest.mark.parametrize("costs", [(1e-4, 0.05), (0.05, 1e-4), (0.01, 0.01)])
def test_cores_finish_together_whether_slow_or_fast_variants_come_last(costs):
    """Plays the backlog on eight imagined workers, which stop short as real ones do."""
    backlog = Backlog([Span(0, range(2000)), Span(1, range(2000))], [1, 1])
    running, now, played = [], 0.0, []
    while backlog or running:
        while backlog and len(running) < 8:
            [(variant, deals), *others], most_seconds = backlog.take(8)
            for span in others:
                backlog.put(span)
            count = min(len(deals), max(1, int(most_seconds / costs[variant])))
            ends = now + count * costs[variant]
            heapq.heappush(running, (ends, variant, deals.start, deals.start + count, deals.stop))
        now, variant, start, reached, stop = heapq.heappop(running)
        backlog.learn(Span(variant, range(start, reached)), (reached - start) * costs[variant])
        backlog.put(Span(variant, range(reached, stop)))
        played += [(variant, deal) for deal in range(start, reached)]
    assert sorted(played) == [(variant, deal) for variant in (0, 1) for deal in range(2000)]
    assert now <= 1.1 * 2000 * sum(costs) / 8


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 8),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("0::/", {"cpu.max": "6400000 100000"}, 8),
        (
            "3:cpu,cpuacct:/x",
            {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"},
            1,
        ),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_usable_cores_respect_affinity_and_quotas(tmp_path, monkeypatch, groups, files, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(tmp_path) == cores
