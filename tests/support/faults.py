"""Fault injection for commands: kills, a full disk and concurrent runs, and a recovery check."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from warehouse.settings.simulation import SimulationSettings
from warehouse.simulation.run import simulate_days
from warehouse.store.database import fetch_scalar, list_table_names
from warehouse.store.workspace import Workspace

SMALL_MODEL_SETTINGS = """
[actions]
folds = 2
min_visits = 20
forest_classifier = [5, 4]
xgboost_classifier = [5, 2]
forest_regressor = [5, 4]
xgboost_regressor = [5, 2]
context_trees = 30
"""
NONDETERMINISTIC_COLUMNS = {
    *("load_id", "loaded_at", "run_id", "started_at", "finished_at", "inputs", "artifacts"),
    *("search_s", "summary", "data"),
}
# The command line, killed in the transaction that has written to the table in argv[1].
KILL_BEFORE_COMMIT_SCRIPT = """
import os, signal, sys
from contextlib import contextmanager
from warehouse.store import database

table_name, transaction = sys.argv.pop(1), database.transaction

@contextmanager
def kill_before_commit(connection):
    with transaction(connection):
        yield
        if database.fetch_scalar(connection, f"select count(*) from {table_name}"):
            os.kill(os.getpid(), signal.SIGKILL)

database.transaction = kill_before_commit
from apps.cli.main import main
main()
"""


class CommandStep(NamedTuple):
    """A command, the workspace that it starts from, and its result without a fault."""

    arguments: tuple[str, ...]
    initial_directory: Path
    expected_digests: dict[str, int]
    duration_s: float


def prepare_steps(scratch_directory, include_training=True):
    """Take a small simulated day from its files to a schedule, and return the steps by command."""
    source, files_directory = Workspace(scratch_directory / "source"), scratch_directory / "files"
    settings = SimulationSettings(traffic_factor=0.15)
    simulate_days(source, 1, 0, settings=settings, output_directory=files_directory)
    (capacities_path := scratch_directory / "capacities.csv").write_text(_format_capacities(source))
    commands = {
        "load": ("load", "tracks", str(files_directory / "tracks")),
        "sectors": ("load", "sectors", str(files_directory / "sectors")),
        "capacities": ("load", "capacities", str(capacities_path)),
        "build": ("build",),
        **({"train": ("train", "actions")} if include_training else {}),
        "balance": ("balance", "--method", "first-served"),
    }
    (directory := scratch_directory / "baseline").mkdir()
    (directory / "sectorwise.toml").write_text(SMALL_MODEL_SETTINGS)
    steps = {}
    for name, arguments in commands.items():
        initial_directory = shutil.copytree(directory, scratch_directory / f"before-{name}")
        duration_s = run_to_completion(arguments, directory)
        steps[name] = CommandStep(
            arguments, initial_directory, digest_tables(directory), duration_s
        )
    return {name: step for name, step in steps.items() if name not in ("sectors", "capacities")}


def kill_after_fraction(step, directory, fraction):
    """Send SIGKILL after `fraction` of the step's usual duration, unless it has ended by then."""
    process = _start_command(step.arguments, directory)
    with suppress(subprocess.TimeoutExpired):
        process.wait(fraction * step.duration_s)
    _kill_process_group(process)


def kill_on_output(step, directory, marker):
    """Send SIGKILL once the command has printed a line containing `marker`."""
    process = _start_command(step.arguments, directory)
    assert any(marker in line for line in process.stdout)
    _kill_process_group(process)
    assert process.returncode == -signal.SIGKILL


def kill_before_commit(step, directory, table_name):
    """Send SIGKILL after the command has written to `table_name`, and before it commits."""
    entry_point = ("-c", KILL_BEFORE_COMMIT_SCRIPT, table_name)
    process = _start_command(step.arguments, directory, entry_point)
    output, _ = process.communicate()
    assert process.returncode == -signal.SIGKILL, output


def limit_file_size(step, directory, limit_bytes):
    """Simulate a full disk, on which no file can grow past `limit_bytes`."""

    def set_limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit_bytes, limit_bytes))

    process = _start_command(step.arguments, directory, preexec_fn=set_limit)
    output, _ = process.communicate()
    assert process.returncode == 0 or "Error: " in output, output


def run_concurrently(step, directory):
    """Run the command in two processes at once, both of which must succeed."""
    for process in [_start_command(step.arguments, directory) for _ in range(2)]:
        output, _ = process.communicate()
        assert process.returncode == 0, output


def check_recovery(step, inject_fault, scratch_directory):
    """Assert that a rerun after `inject_fault` gives the expected tables.

    Return whether the fault interrupted the command before it had stored everything.
    """
    directory = scratch_directory / "faulted"
    shutil.rmtree(directory, ignore_errors=True)
    inject_fault(step, shutil.copytree(step.initial_directory, directory))
    digests = digest_tables(directory)
    # A build commits one model and day at a time. Every other command is atomic.
    if step.arguments != ("build",):
        allowed_digests = (digest_tables(step.initial_directory), step.expected_digests)
        assert digests in allowed_digests, "a partial result was stored"
    run_to_completion(step.arguments, directory)
    assert digest_tables(directory) == step.expected_digests
    return digests != step.expected_digests


def digest_tables(directory):
    """Return a digest of the distinct rows of each non-empty table, so equal runs count once."""
    workspace = Workspace(directory)
    if not workspace.database.exists():
        return {}
    digests = {}
    with workspace.connect() as connection:
        for name in (name for name in list_table_names(connection) if not name.startswith("meta.")):
            columns = connection.sql(f"from {name}").columns
            stable_columns = [
                column for column in columns if column not in NONDETERMINISTIC_COLUMNS
            ]
            rows = f"select distinct columns({stable_columns}) from {name}"
            digests[name] = fetch_scalar(connection, f"select sum(hash(*columns(*))) from ({rows})")
    return {name: digest for name, digest in digests.items() if digest is not None}


def run_to_completion(arguments, directory):
    """Run `sectorwise ARGUMENTS` on the workspace `directory`, and return its duration in s."""
    started_s = time.monotonic()
    process = _start_command(arguments, directory)
    output, _ = process.communicate()
    assert process.returncode == 0, output
    return time.monotonic() - started_s


def _format_capacities(workspace):
    """Return CSV that limits each sector of `workspace` to two entries in 15 minutes."""
    with workspace.connect() as connection:
        names = fetch_scalar(connection, "select list(distinct sector_id) from raw.sector_volumes")
    rows = "".join(f"{name},15,2\n" for name in sorted(names))
    return f"sector_id,window_min,max_entries\n{rows}"


def _start_command(arguments, directory, entry_point=("-m", "apps.cli"), preexec_fn=None):
    return subprocess.Popen(
        [sys.executable, "-P", *entry_point, "--workspace", str(directory), *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=preexec_fn,
    )


def _kill_process_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
