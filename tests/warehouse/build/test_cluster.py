import logging
import shutil
import sys
import threading
import time
from datetime import date
from types import ModuleType

import pandas as pd
import psutil
import pytest
from joblib import Parallel, delayed

from tests.support.workspaces import list_differing_tables, load_rows, run_query
from warehouse.build import cluster as clusters
from warehouse.build.builder import build_workspace
from warehouse.build.partition_tasks import PartitionTask, run_partition_task
from warehouse.errors import SectorwiseError
from warehouse.readers.load import load_files
from warehouse.settings.simulation import SimulationSettings
from warehouse.simulation.day import Simulator
from warehouse.simulation.run import LOADED_KINDS, write_days
from warehouse.store.workspace import Workspace


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch:
        # Tests of the app leave its script as the main module, which each new process would run.
        patch.setitem(sys.modules, "__main__", ModuleType("__main__"))
        with clusters.open_cluster(None, 2) as client:
            yield client


def load_peak_traffic_across_midnight(workspace, directory):
    write_days(Simulator(SimulationSettings(traffic_factor=0.4), 1), [date(2024, 7, 1)], directory)
    for kind in LOADED_KINDS:
        for path in (directory / kind).iterdir():
            rows = pd.read_parquet(path)
            for name in rows.select_dtypes(["datetime", "datetimetz"]):
                rows[name] += pd.Timedelta(hours=14)
            rows.to_parquet(path)
        load_files(workspace, kind, [directory / kind], provenance="simulated")


def kill_busy_worker(workers, killed):
    for _ in range(3000):
        for worker in workers:
            if dbt := worker.children():
                for process in (worker, *dbt):
                    process.kill()
                killed.append(worker)
                return
        time.sleep(0.1)


def test_cluster_build_survives_killed_worker(cluster, tmp_path, caplog):
    local = Workspace(tmp_path / "alone")
    load_peak_traffic_across_midnight(local, tmp_path / "files")
    distributed = Workspace(shutil.copytree(local.path, tmp_path / "it's [shared]"))
    build_workspace(local, quiet=True)

    workers = [psutil.Process(pid) for pid in cluster.run(lambda: psutil.Process().pid).values()]
    kill_thread = threading.Thread(
        target=kill_busy_worker, args=(workers, killed := []), daemon=True
    )
    kill_thread.start()
    with caplog.at_level(logging.INFO):
        assert build_workspace(distributed, quiet=True, cluster=cluster)

    assert killed
    assert "Built 2024-07-01" in caplog.text and "Built 2024-07-02" in caplog.text
    assert (
        "days built: 2, of which on the cluster: 2"
        in (distributed.path / "logs/dbt.log").read_text()
    )
    assert list_differing_tables(local, distributed) == []
    assert not build_workspace(distributed)
    crossing = "from marts.sector_visits where entered_at::date < exited_at::date"
    assert len(run_query(distributed, crossing)) > 3
    assert len(run_query(distributed, "from features.potential_conflicts"))


def test_concurrent_load_aborts_cluster_build(workspace, monkeypatch, capfd):
    def load_capacities(*_, **__):
        load_rows(workspace, "capacities", [{"sector_id": "A", "window_min": 60, "max_entries": 9}])

    monkeypatch.setattr("warehouse.build.distributed_build.build_partitions", load_capacities)
    with pytest.raises(SectorwiseError):
        build_workspace(workspace, quiet=True, cluster=object())
    assert "changed during the build" in capfd.readouterr().out


def test_joblib_runs_on_the_cluster(cluster):
    pids = Parallel()(delayed(lambda: psutil.Process().pid)() for _ in range(4))
    assert set(pids) <= set(cluster.run(lambda: psutil.Process().pid).values())


def test_worker_refuses_different_code_version():
    with pytest.raises(SectorwiseError, match="another version"):
        run_partition_task(PartitionTask(date(2024, 7, 1), "other", b"", {}))


def test_invalid_scheduler_address_raises_clear_error():
    with pytest.raises(SectorwiseError, match="No Dask scheduler"):
        clusters.open_cluster("nonsense://", None).__enter__()
