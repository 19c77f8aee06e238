"""Runs dbt on a workspace, unless none of its inputs has changed."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from warehouse.build import state
from warehouse.build.dbt_runner import run_dbt
from warehouse.errors import SectorwiseError
from warehouse.files import digest_files
from warehouse.store.database import Connection, fetch_scalar, transaction
from warehouse.store.dbt_project import compute_project_digest, list_user_files
from warehouse.store.workspace import Workspace

if TYPE_CHECKING:
    from distributed import Client

KERNEL_PACKAGES = ("build", "core", "features", "settings", "store")
"""The packages of `warehouse` that dbt Python models may import, directly or indirectly."""


def build_workspace(
    workspace: Workspace,
    *,
    test: bool = False,
    options: Sequence[str] = (),
    quiet: bool = False,
    cluster: Client | None = None,
) -> bool:
    """Bring the tables up to date, and return whether dbt had to run.

    `test` also runs the dbt tests, `options` are passed to dbt, and `cluster` builds the daily
    partitions of the expensive models on Dask.
    """
    if cluster and options:
        raise SectorwiseError("A build on a cluster covers every model; it takes no dbt options.")
    with workspace.acquire_lock("build"):
        with workspace.connect() as connection:
            fingerprint = _compute_build_fingerprint(workspace, connection)
            if not (test or options) and state.read_last_build(connection) == fingerprint:
                return False
        partitions_root = workspace.path / "target" / "partitions"
        # Named after the fingerprint, so that a resumed build reuses only outputs that still hold.
        partitions_directory = partitions_root / _get_partitions_name(fingerprint)
        if cluster:
            from warehouse.build.distributed_build import build_partitions

            build_partitions(workspace, cluster, partitions_directory, quiet=quiet)
        run_dbt(
            workspace,
            ["build" if test else "run", *options, *["--quiet"] * quiet],
            env={"SECTORWISE_PARTITIONS": partitions_directory} if cluster else {},
        )
        if not options:
            with workspace.connect(write=True) as connection:
                state.write_last_build(connection, fingerprint)
            shutil.rmtree(partitions_root, ignore_errors=True)
    return True


def rebuild_selection(
    workspace: Workspace, selector: str, update_inputs: Callable[[Connection], None]
) -> None:
    """Call `update_inputs` in a transaction, then build only the models matching `selector`.

    `update_inputs` must affect no other model, because a workspace that was up to date stays so.
    """
    with workspace.acquire_lock("build"):
        with workspace.connect(write=True) as connection, transaction(connection):
            fingerprint = state.read_last_build(connection)
            state.clear_last_build(connection)
            update_inputs(connection)
        run_dbt(workspace, ["run", "--select", selector, "--quiet"])
        if fingerprint:
            with workspace.connect(write=True) as connection:
                state.write_last_build(connection, fingerprint)


def is_built(workspace: Workspace, connection: Connection) -> bool:
    """Return whether the tables reflect every load, setting and model."""
    return state.read_last_build(connection) == _compute_build_fingerprint(workspace, connection)


def check_partitions_current(
    workspace: Workspace, connection: Connection, partitions_directory: Path
) -> None:
    """Raise if the outputs in `partitions_directory` were built from other inputs."""
    fingerprint = _compute_build_fingerprint(workspace, connection)
    if partitions_directory.name != _get_partitions_name(fingerprint):
        raise SectorwiseError("The data or settings changed during the build; run it again.")


def list_kernel_sources() -> list[Path]:
    """Return every source file that a dbt Python model can import."""
    root = Path(__file__).parents[1]
    packaged = (path for name in KERNEL_PACKAGES for path in (root / name).rglob("*.py"))
    return [*root.glob("*.py"), *packaged]


def compute_kernels_digest() -> str:
    """Return a digest of the code behind the dbt Python models."""
    return digest_files(list_kernel_sources())


def _get_partitions_name(fingerprint: str) -> str:
    return hashlib.sha256(fingerprint.encode()).hexdigest()[:16]


def _compute_build_fingerprint(workspace: Workspace, connection: Connection) -> str:
    parts = [
        state.compute_inputs_fingerprint(connection, workspace.settings.dump_for_dbt()),
        compute_project_digest(),
        compute_kernels_digest(),
    ]
    if user_files := list_user_files(workspace.path):
        # User models may materialize results; the package reads them only through views.
        parts.append(digest_files([*user_files, *workspace.path.glob("*.yml")]))
        parts.append(str(fetch_scalar(connection, "select max(run_id) from results.runs")))
    return "-".join(parts)
