"""Benchmark of the simulator, alone and as the whole `sectorwise simulate` process.

python -m benchmarks.simulation [--europe]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import ProcessCost, time_process

WRITE_ONLY_SCRIPT = """
import datetime, pathlib, sys
from warehouse.simulation.run import SimulationSettings, Simulator, write_days
simulator = Simulator(SimulationSettings(), seed=5)
write_days(simulator, [datetime.date(2024, 7, 6)], pathlib.Path(sys.argv[1]))
"""


def time_python_process(*arguments: str) -> ProcessCost:
    """Time Python with `arguments`, followed by the path of a new directory."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        return time_process(sys.executable, "-P", *arguments, Path(temporary_directory, "new"))


def main() -> None:
    """Print the wall time, CPU time and peak memory of each variant."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--europe", action="store_true", help="add a day that takes minutes")
    variants = ["--days=1", "--days=7", "--traffic-factor=2"]
    variants += ["--region=europe"] * parser.parse_args().europe
    time_python_process("-c", WRITE_ONLY_SCRIPT)  # compiles the kernels
    print(time_python_process("-c", WRITE_ONLY_SCRIPT), "a Swiss day to Parquet, not loaded")
    for variant in variants:
        command = ("-m", "apps.cli", "simulate", "--seed=5", "--start=2024-07-06", variant, "-w")
        print(time_python_process(*command), "simulate", variant)


if __name__ == "__main__":
    main()
