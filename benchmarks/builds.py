"""Times loads and builds as whole processes: the Swiss day, large days, many days and Dask."""

import shutil
import statistics
import sys
from pathlib import Path

from benchmarks.agreement import require_same_answers, require_same_tables
from benchmarks.large_days import InputFiles, get_swiss_files, write_shifted_day, write_tiled_day
from benchmarks.peers.environments import prepare_peer_command
from benchmarks.timing import ProcessCost, print_cost, sum_costs, time_process, time_sectorwise
from warehouse.store.workspace import Workspace

CORE_MODELS = ("flights", "sector_visits", "encounters", "entry_exit_actions", "hotspot_snapshots")
"""The models whose results the vectorised script also computes."""
SELECT_CORE = ("--select", *(f"+{name}" for name in CORE_MODELS))
HISTORY_DAYS = 60
BARE_COPY_SCRIPT = """
import duckdb, sys
with duckdb.connect(sys.argv[1], config={"storage_compatibility_version": "v1.5.0"}) as connection:
    connection.read_parquet(sys.argv[2]).create("reports")
"""


def time_swiss_day(directory: Path) -> None:
    """Time the real day with 64 sector volumes, beside traffic. The first of four runs compiles."""
    runs = []
    for _ in range(4):
        workspace = _reset_workspace(directory / "swiss")
        runs.append(
            {"load": _time_load(workspace, get_swiss_files()), "build": _time_build(workspace)}
        )
        runs[-1]["load and build"] = sum_costs(runs[-1].values())
    for step in runs[0]:
        medians = map(statistics.median, zip(*(run[step] for run in runs[1:]), strict=True))
        print_cost(f"Swiss day: {step}", ProcessCost(*medians))
    print_cost("build, nothing new", _time_build(workspace))
    _time_load(workspace := _reset_workspace(workspace.path), get_swiss_files())
    dbt, path = Path(sys.executable).with_name("dbt"), workspace.path
    directory_options = "--project-dir", path, "--profiles-dir", path
    print_cost("plain dbt build, with its tests", time_process(dbt, "build", *directory_options))
    script = prepare_peer_command("traffic", "traffic_visits")
    print_cost(
        "traffic: load, split, clip to one sector", time_process(*script, *get_swiss_files())
    )


def time_large_days(directory: Path) -> None:
    """Time 1, 10 and 100 tiled Swiss days, beside the vectorised script."""
    for copy_count in (1, 10, 100):
        files, workspace = (
            write_tiled_day(directory, copy_count),
            _reset_workspace(directory / f"tiled-{copy_count}"),
        )
        load_cost = print_cost(f"x{copy_count}: load", _time_load(workspace, files))
        core_workspace = Workspace(
            shutil.copytree(workspace.path, _reset_workspace(directory / "core").path)
        )
        print_cost(
            f"x{copy_count}: load and build everything",
            sum_costs([load_cost, _time_build(workspace)]),
        )
        build_cost = _time_build(core_workspace, *SELECT_CORE)
        print_cost(
            f"x{copy_count}: load and build the script's tables", sum_costs([load_cost, build_cost])
        )
        script = prepare_peer_command("vectorised", "vectorised_day")
        print_cost(
            f"x{copy_count}: vectorised script", time_process(*script, *files, core_workspace.path)
        )
        require_same_answers(core_workspace, core_workspace.path)


def time_fixed_costs(directory: Path) -> None:
    """Time a bare DuckDB copy of the largest day, and dbt on an empty workspace."""
    files, empty_workspace = (
        write_tiled_day(directory, 100),
        _reset_workspace(directory / "floor").create(),
    )
    copy_command = (
        sys.executable,
        "-c",
        BARE_COPY_SCRIPT,
        empty_workspace.path / "copy.duckdb",
        files.tracks,
    )
    print_cost("DuckDB alone: the file copied into a table", time_process(*copy_command))
    print_cost("dbt: the script's tables of no data", _time_build(empty_workspace, *SELECT_CORE))


def time_memory_limit(directory: Path) -> None:
    """Time the 14 million points with `memory_gb = 2`."""
    (workspace := _reset_workspace(directory / "in-2-gb")).path.mkdir()
    (workspace.path / "sectorwise.toml").write_text("[resources]\nmemory_gb = 2\n")
    costs = _time_load(workspace, write_tiled_day(directory, 100)), _time_build(workspace)
    print_cost("x100 in 2 GB: load and build everything", sum_costs(costs))
    if (directory / "tiled-100").exists():
        require_same_tables(workspace, Workspace(directory / "tiled-100"))


def time_european_day(directory: Path) -> None:
    """Time a simulated European day with plans and clearances."""
    workspace = _reset_workspace(directory / "europe")
    options = "--region=europe", "--seed=7", "-w", workspace.path
    print_cost("Europe: simulate and load", time_sectorwise("simulate", *options))
    print_cost("Europe: build everything", _time_build(workspace))


def time_incremental_day(directory: Path) -> None:
    """Time adding a day to 60 others, beside that day alone, and compare with a full rebuild."""
    *earlier_days, last_day = (
        write_shifted_day(directory, offset) for offset in range(HISTORY_DAYS + 1)
    )
    incremental, baseline = (
        _reset_workspace(directory / "grown"),
        _reset_workspace(directory / "one-day"),
    )
    shutil.copytree(build_history(directory, earlier_days).path, incremental.path)
    time_sectorwise("load", "sectors", get_swiss_files().sectors, "-w", baseline.path)
    for workspace, name in ((baseline, "the last day alone"), (incremental, "the last day added")):
        costs = (
            time_sectorwise("load", "tracks", last_day, "-w", workspace.path),
            _time_build(workspace),
        )
        print_cost(name, sum_costs(costs))
    print_cost("61 days: build, nothing new", _time_build(incremental))
    require_same_tables(incremental, build_history(directory, [*earlier_days, last_day]))


def build_history(directory: Path, days: list[Path]) -> Workspace:
    """Load and build the track files `days` in one workspace, which later runs reuse."""
    workspace = Workspace(directory / f"{len(days)}-days")
    if not workspace.path.exists():
        time_sectorwise("load", "sectors", get_swiss_files().sectors, "-w", workspace.path)
        print_cost(
            f"{len(days)} days: load",
            time_sectorwise("load", "tracks", *days, "-w", workspace.path),
        )
    print_cost(f"{len(days)} days: build", _time_build(workspace))
    return workspace


def time_cluster_build(directory: Path) -> None:
    """Time four days on a local cluster of two workers, beside one process."""
    baseline = _reset_workspace(directory / "one-process")
    time_sectorwise("simulate", "--days=4", "--seed=8", "-w", baseline.path)
    distributed = Workspace(
        shutil.copytree(baseline.path, _reset_workspace(directory / "two-workers").path)
    )
    print_cost("4 simulated days: one process", _time_build(baseline))
    print_cost("4 simulated days: two workers", _time_build(distributed, "--workers=2"))
    require_same_tables(distributed, baseline)


def _reset_workspace(path: Path) -> Workspace:
    shutil.rmtree(path, ignore_errors=True)
    return Workspace(path)


def _time_load(workspace: Workspace, files: InputFiles) -> ProcessCost:
    return sum_costs(
        time_sectorwise("load", kind, path, "-w", workspace.path)
        for kind, path in files._asdict().items()
    )


def _time_build(workspace: Workspace, *options: str) -> ProcessCost:
    return time_sectorwise("build", "-w", workspace.path, *options)
