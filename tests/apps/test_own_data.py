"""A user's tracks, with no sector file and with names that contain markup."""

import pandas as pd
import pytest

from tests.dbt_project.planted import make_passing_pair
from tests.support.browser import open_each_page
from tests.support.workspaces import load_rows, run_cli, run_query
from warehouse.store.workspace import Workspace

MARKUP = "<B>X</B> **Y** ![Z](/Z)'"


@pytest.fixture(scope="module")
def built_workspace(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("own"))
    load_rows(
        workspace,
        "tracks",
        pd.concat(make_passing_pair("aaaa1", (46, 7), 3)).assign(callsign=MARKUP),
    )
    assert run_cli("sectorise", "--columns=1", "--rows=2", "-w", workspace.path).returncode == 0
    volumes = run_query(workspace, "select distinct sector_id from raw.sector_volumes")
    load_rows(workspace, "configurations", volumes.assign(open_sector_id=MARKUP))
    limits = [{"sector_id": name, "window_min": 60, "max_entries": 1} for name in (MARKUP, "TYPO")]
    load_rows(workspace, "capacities", limits)
    assert run_cli("build", "-w", workspace.path).returncode == 0
    return workspace


def test_stand_in_sectors_are_assumed_and_visited(built_workspace):
    assert set(run_query(built_workspace, "from staging.stg_sector_volumes")["provenance"]) == {
        "assumed"
    }
    assert (
        len(
            run_query(
                built_workspace, "from marts.sector_visits where is_entry_seen and is_exit_seen"
            )
        )
        == 4
    )


def test_status_names_unknown_sector_of_capacity(built_workspace):
    assert "unknown sectors (TYPO)" in run_cli("status", "-w", built_workspace.path).stdout


def test_briefing_escapes_markup_in_names(built_workspace, tmp_path):
    run_cli("briefing", "-w", built_workspace.path, "-o", tmp_path / "day.html")
    page = (tmp_path / "day.html").read_text()
    assert "Losses of separation: 1" in page
    assert "entries 2 against 1" in page
    assert "&lt;B&gt;X" in page
    assert "<B>" not in page


def test_app_escapes_markup_in_names(built_workspace):
    for entry, page in open_each_page(built_workspace, "own"):
        if entry.title in ("Flight", "Sector load"):
            assert page.get_by_role("heading", name=MARKUP).count(), entry.title
        assert not page.locator('img[src$="/Z"]').count()
