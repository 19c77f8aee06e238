"""Runs a dbt command in a subprocess, because dbt never releases the database lock."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from warehouse.errors import SectorwiseError
from warehouse.files import get_cache_directory
from warehouse.store.dbt_project import compute_project_digest, list_user_files
from warehouse.store.workspace import Workspace

# dbt's manifest and debug log take a tenth of a small build, and only plain dbt's users read them.
NO_ARTIFACT_OPTIONS = ("--no-write-json", "--log-level-file=info")
# With no absolute path in the profile, one workspace's partial parse is valid in any other.
RELATIVE_PATHS = {"SECTORWISE_DBT_FOLDER": Path(), "DBT_TARGET_PATH": Path("target", "lean")}
PARTIAL_PARSE_PATH = RELATIVE_PATHS["DBT_TARGET_PATH"] / "partial_parse.msgpack"


def run_dbt(
    workspace: Workspace,
    arguments: Sequence[str],
    *,
    write_artifacts: bool = False,
    capture_output: bool = False,
    env: Mapping[str, Path] | None = None,
) -> None:
    """Run `dbt ARGUMENTS` in `workspace`, with the extra environment variables `env`.

    `write_artifacts` keeps dbt's manifest and debug log. With `capture_output`, dbt prints
    nothing, and its output goes into the error.
    """
    directory = workspace.create().path
    paths = {"DBT_PROJECT_DIR": directory, "DBT_PROFILES_DIR": directory, **(env or {})}
    options = ["--quiet"] * capture_output
    cached_parse = get_cache_directory("parsed", compute_project_digest()) / PARTIAL_PARSE_PATH.name
    if not write_artifacts:
        paths, options = paths | RELATIVE_PATHS, [*options, *NO_ARTIFACT_OPTIONS]
        # Parsing the package is a third of a small first build. dbt validates the copy.
        _copy_if_missing(cached_parse, directory / PARTIAL_PARSE_PATH)
    process = subprocess.run(
        [sys.executable, "-P", "-m", "warehouse.build.dbt_process", *arguments, *options],
        cwd=directory,
        env=os.environ | {name: str(path) for name, path in paths.items()},
        capture_output=capture_output,
        text=True,
    )
    if process.returncode and capture_output:
        raise SectorwiseError(f"dbt failed: {process.stdout}{process.stderr}")
    if process.returncode:
        raise SectorwiseError(f"dbt failed as shown above; its full log is in {directory}/logs.")
    if not write_artifacts and not list_user_files(directory):
        _copy_if_missing(directory / PARTIAL_PARSE_PATH, cached_parse)


def _copy_if_missing(source: Path, destination: Path) -> None:
    """Copy `source` atomically, unless it is missing or `destination` exists."""
    if source.exists() and not destination.exists():
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, destination.with_suffix(f".{os.getpid()}")).replace(destination)
