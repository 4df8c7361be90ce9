"""The loop that submits jobs, on workers that lose them to order."""

from concurrent.futures import Future

import pytest

import simulator
from simulator import SchokolyError
from simulator.tournament import fits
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


def test_a_lost_fit_is_learnt_again(tmp_path, monkeypatch):
    monkeypatch.setenv("SCHOKOLY_LEARNING_EFFORT", "0.01")
    monkeypatch.setattr(fits, "save_in_cache", lambda *arguments: None)
    keys = RUN | {"bots": ["expert"], "fits": 2, "rules": {"unplayed_tiles": 39}}
    simulator.run(**keys, workers=0, out=tmp_path / "undisturbed")
    with LosingWorkers(["crash"] * 3) as workers:
        simulator.run(**keys, workers=workers, out=tmp_path / "run")
    assert_same_rows(tmp_path / "run", tmp_path / "undisturbed")
