"""The loop that submits jobs, on workers that lose them to order."""

from concurrent.futures import Future

import pytest

import simulator
from simulator import SchokolyError
from simulator.records.weights import LearntWeights
from simulator.tournament.learning import run_fits
from simulator.workers.ray_session import LostJobError
from tests.commands import assert_same_rows, manifest

RUN = {"bots": ["random"], "games": 50, "seed": 1, "progress": False}


class LosingWorkers(simulator.Workers):
    """Loses its first jobs, one for each of these causes."""

    def __init__(self, causes):
        super().__init__(0)
        self.causes = list(causes)

    def max_in_flight(self):
        return 1

    def submit(self, job):
        if not self.causes:
            return super().submit(job)
        future = Future()
        future.set_exception(LostJobError(self.causes.pop()))
        return future


def test_lost_games_are_played_again(tmp_path):
    simulator.run(**RUN, workers=0, out=tmp_path / "undisturbed")
    with LosingWorkers(["crash"] * 11 + [None] * 20) as workers:  # None: the job never began
        simulator.run(**RUN, workers=workers, out=tmp_path / "run")
    assert_same_rows(tmp_path / "run", tmp_path / "undisturbed")


def test_a_job_that_is_lost_12_times_stops_the_run(tmp_path):
    message = r"lost 12 times over deal 0 of variant 0 \(crash\)"
    with LosingWorkers(["crash"] * 12) as workers, pytest.raises(SchokolyError, match=message):
        simulator.run(**RUN, workers=workers, out=tmp_path)
    assert manifest(tmp_path)["status"] == "interrupted"


def test_a_fit_gets_its_results_in_order_despite_lost_jobs():
    def fit():
        first = yield [lambda: 1, lambda: 2, lambda: 3]
        second = yield [lambda: sum(first)]
        return LearntWeights(
            games=0, settled=True, against_shipped={}, weights={"": first + second}
        )

    with LosingWorkers(["crash"] * 3) as workers:
        learnt = dict(run_fits(workers, {"a": fit(), "b": fit()}))
    assert [learnt[key].weights[""] for key in "ab"] == [[1, 2, 3, 6]] * 2
