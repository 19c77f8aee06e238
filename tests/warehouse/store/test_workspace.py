import subprocess
import sys

import pandas as pd
import pytest

from ml.common.drivers import run_job
from tests.support.workspaces import load_rows, run_query
from warehouse.errors import SectorwiseError
from warehouse.settings import Settings
from warehouse.store import migrations
from warehouse.store.database import BusyError
from warehouse.store.runs import JobResult, Metric


def test_newer_format_is_refused(workspace):
    with workspace.connect(write=True) as connection:
        connection.execute("update meta.format set version = version + 1")
    with pytest.raises(SectorwiseError, match="upgrade Sectorwise"):
        workspace.connect()


def test_migration_is_atomic(workspace, monkeypatch, tmp_path):
    load_rows(workspace, "configurations", [{"open_sector_id": "A", "sector_id": "A1"}])
    next_version = migrations.get_format_version() + 1
    (directory := tmp_path / f"format_{next_version}").mkdir()
    (directory / "rename.sql").write_text("alter table raw.loads rename kind to input_kind")
    (directory / "fail.sql").write_text("select error('injected failure')")
    monkeypatch.setattr(migrations, "SCRIPTS_DIRECTORY", tmp_path)

    monkeypatch.setitem(migrations.MIGRATIONS, next_version, ("rename.sql", "fail.sql"))
    with pytest.raises(Exception, match="injected failure"):
        workspace.connect()
    # The rename would fail if the first attempt had not been rolled back.
    monkeypatch.setitem(migrations.MIGRATIONS, next_version, ("rename.sql",))
    assert run_query(workspace, "from raw.loads")["input_kind"].tolist() == ["configurations"]
    assert run_query(workspace, "from meta.format")["version"].tolist() == [next_version]


def test_connect_names_lock_holder_and_waits(workspace):
    script = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, workspace.database], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(BusyError, match=f"PID {holder.pid}"):
            workspace.connect(timeout_s=0)
        holder.stdin.write(b"\n")
        holder.stdin.flush()
        assert run_query(workspace, "from raw.loads").empty


def test_failed_run_stores_nothing(workspace):
    result = JobResult(
        job="actions",
        command="train",
        settings=workspace.settings.actions,
        metrics=[Metric("forest", "speed", "accuracy", 1)],
        tables={"action_importances": pd.DataFrame({"share": ["not a number"]})},
        save_models=lambda directory: (directory / "model").touch(),
    )
    with pytest.raises(Exception, match="not a number"):
        run_job(workspace, lambda: result)
    assert run_query(workspace, "from results.runs").empty
    assert run_query(workspace, "from results.metrics").empty
    assert not list(workspace.artifacts.iterdir())


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"track": {}}, r"no section \[track\]"),
        ({"tracks": {"max_gap": 1}}, "tracks.max_gap .*no such setting"),
        ({"separation": {"lateral_nm": -5}}, "separation.lateral_nm .*greater than 0"),
    ],
)
def test_invalid_setting_is_named(values, message):
    with pytest.raises(SectorwiseError, match=message):
        Settings.from_mapping(values)
