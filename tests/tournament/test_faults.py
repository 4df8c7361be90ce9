import pytest

from tests.tournament.faults import disturb


@pytest.mark.slow
def test_a_run_that_is_killed_again_and_again_ends_with_the_rows_of_an_undisturbed_one(tmp_path):
    faults = [
        "SIGKILL without Ray",
        "worker",
        "raylet",
        "SIGKILL",
        "SIGKILL at the start",
        "SIGKILL of all",
        "SIGINT",
        "worker",
    ]
    disturb(tmp_path, faults, seed=1)
