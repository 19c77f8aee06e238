"""Times `sectorwise balance` as a whole process, on days that were not used for tuning.

    python -m benchmarks.balancing [headline] [severe] [generated] [methods]

With no part named, all four run. All but `generated` need SECTORWISE_TEST_DATA.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.balancing_days import GENERATED_DAY, load_generated_day, load_real_day
from benchmarks.timing import get_real_data_directory, time_sectorwise
from warehouse.build.builder import build_workspace
from warehouse.store.database import fetch_scalar
from warehouse.store.workspace import Workspace

TEST_DAYS = ("2001-04-11", "2001-04-20")
TRAINING_DAYS = tuple(f"2001-03-{day}" for day in range(19, 30, 2))
COLUMNS = (
    "Day", "Capacities", "Method", "Delay (min)", "Bound (min)", "Gap", "Overload", "Delayed",
    "Longest (min)", "Process (s)", "CPU (s)", "Memory (MB)",
)  # fmt: skip


def measure_headline_cases(directory: Path) -> None:
    """Compare the default method, given only a time limit, with first served."""
    workspace = _build_test_workspace(directory)
    for day in TEST_DAYS:
        for scenario, limit_s in (("normal", 12), ("tight", 40)):
            measure_command(workspace, day, scenario, "--method=first-served")
            measure_command(workspace, day, scenario, f"--time-limit={limit_s}")


def measure_severe_case(directory: Path) -> None:
    """Balance the busier day under the quieter day's capacities."""
    for options in ("--method=first-served --time-limit=10", "--time-limit=110"):
        measure_command(_build_test_workspace(directory), TEST_DAYS[1], "severe", options)


def measure_generated_day(directory: Path) -> None:
    """Balance 35,000 simulated flights under windows of 60 minutes every 20."""
    load_generated_day(workspace := Workspace(directory / "generated"), 35_000, seed=2)
    build_workspace(workspace, quiet=True)
    for options in ("--method=first-served", "--time-limit=110"):
        measure_command(workspace, GENERATED_DAY, "default", options)


def compare_methods(directory: Path) -> None:
    """Compare all methods at equal time, training the networks before any test day is loaded."""
    workspace = Workspace(directory / "methods").create()
    (workspace.path / "sectorwise.toml").write_text('[balancing]\nscenario = "normal"\n')
    _load_days(workspace, TRAINING_DAYS)
    cost = time_sectorwise("-w", workspace.path, "train", "balancing")
    with workspace.connect() as connection:
        print(fetch_scalar(connection, "select summary from results.runs"), cost, file=sys.stderr)
    _load_days(workspace, TEST_DAYS)
    for day in TEST_DAYS:
        for scenario, limit_s in (("normal", 12), ("tight", 40)):
            for method in ("first-served", "nn-dcb", "scip", "neural", "priced"):
                measure_command(
                    workspace, day, scenario, f"--method={method} --time-limit={limit_s} --gap=0"
                )


def measure_command(workspace: Workspace, day: str, scenario: str, options: str) -> None:
    """Run `balance` with `options` on `day`, and print its stored totals and process cost."""
    period = [f"--from={day}", f"--to={np.datetime64(day) + 2}", f"--scenario={scenario}"]
    cost = time_sectorwise(
        "-w", workspace.path, "balance", "--allow-overload", *period, *options.split()
    )
    with workspace.connect() as connection:
        (totals,) = connection.execute("""
            select
                method, total_delay_min, lower_bound::bigint, format('{:.2f}%', gap_pct),
                overload_after, delayed_count, max_delay_min
            from results.schedules order by run_id desc limit 1
        """).fetchall()
    _print_row(day, scenario, *totals, f"{cost.wall_s:.1f}", f"{cost.cpu_s:.1f}", int(cost.peak_mb))


@cache
def _build_test_workspace(directory: Path) -> Workspace:
    """Return the workspace of `TEST_DAYS`, which is built on first use."""
    _load_days(workspace := Workspace(directory / "april"), TEST_DAYS)
    return workspace


def _load_days(workspace: Workspace, days: tuple[str, ...]) -> None:
    """Load `days` with their normal, tight and severe capacities, and build `workspace`."""
    for day in days:
        scenarios = {"normal": day, "tight": f"{day}_tight", "severe": TEST_DAYS[0]}
        load_real_day(workspace, get_real_data_directory() / "ground_delay", day, scenarios)
    build_workspace(workspace, quiet=True)


def _print_row(*cells: object) -> None:
    texts = (f"{cell:,}" if isinstance(cell, int) else str(cell or "") for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def _compile_kernels(directory: Path) -> None:
    """Compile the kernels, which happens once for each installation."""
    load_generated_day(workspace := Workspace(directory / "small"), 4000, seed=0)
    time_sectorwise("-w", workspace.path, "balance")


def main() -> None:
    """Run the parts that the command line names, and print a Markdown table for each."""
    parts: dict[str, Callable[[Path], None]] = {
        "headline": measure_headline_cases,
        "severe": measure_severe_case,
        "generated": measure_generated_day,
        "methods": compare_methods,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    part_names = parser.parse_args().parts or list(parts)
    if unknown_names := set(part_names) - parts.keys():
        parser.error(f"there is no part {unknown_names.pop()}")
    with tempfile.TemporaryDirectory() as directory:
        _compile_kernels(Path(directory))
        for name in part_names:
            print(f"\n{name}: {parts[name].__doc__}\n")
            _print_row(*COLUMNS)
            _print_row(*["---"] * len(COLUMNS))
            started_s = time.monotonic()
            parts[name](Path(directory))
            print(f"\nThis part took {time.monotonic() - started_s:.0f} s.")


if __name__ == "__main__":
    main()
