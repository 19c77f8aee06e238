"""What benchmarks share: the real data directory, and timing of whole processes."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

# A child's peak memory starts from its parent's, so it is started from a small wrapper.
MEASURING_SCRIPT = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[2:]).pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=open(sys.argv[1], "w"))
sys.exit(status != 0)
"""


class ProcessCost(NamedTuple):
    """The wall time, CPU time and peak memory of a command."""

    wall_s: float
    cpu_s: float
    peak_mb: float
    """Of the largest process."""

    def __str__(self) -> str:
        return f"{self.wall_s:7.2f} s wall {self.cpu_s:7.2f} s CPU {self.peak_mb:6.0f} MB"


def get_real_data_directory() -> Path:
    """Return the directory that `SECTORWISE_TEST_DATA` names, or exit."""
    if not (directory := os.environ.get("SECTORWISE_TEST_DATA")):
        sys.exit("Set SECTORWISE_TEST_DATA to the directory of real data.")
    return Path(directory).resolve()


def time_process(*command: object) -> ProcessCost:
    """Run `command`, and return its cost including the child processes that it waited for."""
    arguments = list(map(str, command))
    with tempfile.NamedTemporaryFile("r") as usage_file:
        started_s = time.perf_counter()
        wrapper_command = [
            sys.executable,
            "-IS",
            "-c",
            MEASURING_SCRIPT,
            usage_file.name,
            *arguments,
        ]
        if subprocess.run(wrapper_command, stdout=subprocess.DEVNULL).returncode:
            sys.exit(f"Failed: {' '.join(arguments)}")
        return ProcessCost(time.perf_counter() - started_s, *map(float, usage_file.read().split()))


def time_sectorwise(*arguments: object) -> ProcessCost:
    """Run `sectorwise ARGUMENTS`, and return its cost."""
    return time_process(sys.executable, "-P", "-m", "apps.cli", *arguments)


def sum_costs(costs: Iterable[ProcessCost]) -> ProcessCost:
    """Return the total time and the highest peak memory of `costs`."""
    wall_s, cpu_s, peak_mb = zip(*costs, strict=True)
    return ProcessCost(sum(wall_s), sum(cpu_s), max(peak_mb))


def print_cost(name: str, cost: ProcessCost) -> ProcessCost:
    """Print `cost` under `name`, and return it."""
    print(f"{name:48}{cost}", flush=True)
    return cost
