import pandas as pd

from tests.dbt_project.planted import NOON, make_passing_pair
from tests.support.traffic import make_box_wkt
from tests.support.workspaces import load_rows, run_query
from warehouse.build.builder import build_workspace
from warehouse.store.workspace import Workspace


def test_incremental_build_after_partial_run_updates_only_stale_days(workspace):
    def make_sector_rows(west_deg, **validity):
        return [
            {
                "sector": "A",
                "fl_min": 0,
                "fl_max": 999,
                "wkt": make_box_wkt(west_deg, 19.9, 1, 20.1),
            }
            | validity
        ]

    def read_fingerprints(model):
        rows = run_query(workspace, f"from meta.built_days where relation like '%.{model}'")
        return set(rows["day"].astype(str) + rows["code"] + rows["fingerprint"])

    later = NOON + pd.Timedelta(days=10)
    load_rows(workspace, "tracks", pd.concat(make_passing_pair("aaaa1", (20, 0), 4)))
    load_rows(workspace, "sectors", make_sector_rows(-1))
    build_workspace(workspace, quiet=True)
    initial_fingerprints = read_fingerprints("stg_linked_reports")
    assert run_query(workspace, "from marts.encounters")["is_separation_loss"].tolist() == [True]

    # A new day, a new cycle in which the sector has shrunk, and a smaller minimum.
    load_rows(workspace, "tracks", pd.concat(make_passing_pair("aaaa2", (20, 0), 2, later)))
    load_rows(workspace, "sectors", make_sector_rows(0.02, valid_from=later.date()))
    (workspace.path / "sectorwise.toml").write_text("[separation]\nlateral_nm = 3")
    workspace = Workspace(workspace.path)
    build_workspace(workspace, options=["--select", "encounters", "sector_visits"], quiet=True)
    build_workspace(workspace, quiet=True)

    assert initial_fingerprints < read_fingerprints("stg_linked_reports")
    losses = run_query(workspace, "from marts.encounters order by day")["is_separation_loss"]
    assert losses.tolist() == [False, True]
    visitors = run_query(
        workspace, "select flight_id[:6] as id from marts.sector_visits order by 1"
    )
    assert visitors["id"].tolist() == ["aaaa1a", "aaaa1b", "aaaa2b"]
