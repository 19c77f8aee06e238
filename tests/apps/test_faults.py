"""Recovery from deterministic faults. `benchmarks.faults` also kills at random times."""

from functools import partial

import pytest

from tests.support import faults


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    return faults.prepare_steps(tmp_path_factory.mktemp("faults"), include_training=False)


@pytest.mark.parametrize(
    ("command", "inject_fault"),
    [
        ("load", partial(faults.kill_before_commit, table_name="raw.track_points")),
        ("build", partial(faults.kill_on_output, marker="daily model marts.sector_visits")),
        ("balance", partial(faults.kill_before_commit, table_name="results.ground_delays")),
        ("load", partial(faults.limit_file_size, limit_bytes=2**19)),
        ("balance", partial(faults.limit_file_size, limit_bytes=2**11)),
    ],
    ids=["load killed", "build killed", "balance killed", "load disk full", "balance disk full"],
)
def test_interrupted_command_recovers_on_rerun(steps, tmp_path, command, inject_fault):
    was_interrupted = faults.check_recovery(steps[command], inject_fault, tmp_path)
    assert was_interrupted


def test_concurrent_loads_equal_one_load(steps, tmp_path):
    was_interrupted = faults.check_recovery(steps["load"], faults.run_concurrently, tmp_path)
    assert not was_interrupted
