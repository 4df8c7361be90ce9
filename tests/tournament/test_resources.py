"""Which cluster and how many cores a command may use. No Ray is started."""

import pytest

from simulator.workers import resources
from tests.commands import bots, play, refused, schokoly

JOB = {"RAY_JOB_CONFIG_JSON_ENV_VAR": "{}", "RAY_ADDRESS": "127.0.0.1:1"}


@pytest.mark.parametrize(
    ("environment", "given", "workers", "expected"),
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
def test_the_cluster_follows_from_the_address_and_the_environment(
    monkeypatch, environment, given, workers, expected
):
    monkeypatch.setattr("os.environ", environment)
    assert resources.cluster_for(given, workers) == expected


def test_ray_address_alone_is_ignored_with_one_notice(tmp_path, monkeypatch):
    assert "RAY_ADDRESS" not in play(tmp_path / "unset", *bots("random"), "--games", 4).err
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:1")
    said = play(tmp_path / "set", *bots("random", "greedy"), "--games", 40).err
    assert said.count("RAY_ADDRESS") == 1 and "--address auto" in said


def test_a_client_address_names_the_missing_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(resources, "find_spec", lambda name: None)
    words = ["run", *bots("random"), "--address", "ray://127.0.0.1:1", "--out", tmp_path / "run"]
    refused(schokoly(*words), "pip install '.[client]'")
    assert not (tmp_path / "run").exists()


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
    assert resources.usable_cores(tmp_path) == cores
