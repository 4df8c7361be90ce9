"""Which cluster a command means, where no Ray need start."""

import pytest

from simulator.workers import address
from tests.tournament.commands import bots, play, refused, schokoly

JOB = {"RAY_JOB_CONFIG_JSON_ENV_VAR": "{}", "RAY_ADDRESS": "127.0.0.1:1"}


@pytest.mark.parametrize(
    ("environment", "given", "workers", "meant"),
    [
        ({}, None, None, None),
        ({"RAY_ADDRESS": "127.0.0.1:1"}, None, None, None),
        ({"RAY_ADDRESS": "127.0.0.1:1"}, "auto", None, "127.0.0.1:1"),
        (JOB, None, None, "127.0.0.1:1"),
        (JOB, None, 8, "127.0.0.1:1"),
        (JOB, None, 0, None),
        (JOB, "127.0.0.1:2", None, "127.0.0.1:2"),
    ],
)
def test_the_cluster_meant(monkeypatch, environment, given, workers, meant):
    monkeypatch.setattr("os.environ", environment)
    assert address.cluster_for(given, workers) == meant


def test_ray_address_alone_is_passed_over_in_one_line(tmp_path, monkeypatch):
    assert "RAY_ADDRESS" not in play(tmp_path / "unset", *bots("random"), "--games", 4).err
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:1")
    said = play(tmp_path / "set", *bots("random", "greedy"), "--games", 40).err
    assert said.count("RAY_ADDRESS") == 1 and "--address auto" in said


def test_a_client_address_names_the_missing_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(address, "find_spec", lambda name: None)
    words = ["run", *bots("random"), "--address", "ray://127.0.0.1:1", "--out", tmp_path / "run"]
    refused(schokoly(*words), "pip install '.[client]'")
    assert not (tmp_path / "run").exists()
