"""The Swiss demo, run from an installed wheel in another directory, and its pages."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from apps.dashboard.pages.sql import read_cookbook_queries
from tests.support.browser import open_browser_page, open_each_page, serve_app, wait_until_rendered
from tests.support.workspaces import load_rows, run_cli, run_query
from warehouse.demo import swiss
from warehouse.errors import SectorwiseError
from warehouse.store.workspace import Workspace


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    try:
        swiss.fetch_swiss_files()
    except SectorwiseError as error:
        pytest.skip(str(error))
    directory = tmp_path_factory.mktemp("newcomer")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target=installed"]
    subprocess.run([*install, Path(__file__).parents[2]], cwd=directory, check=True)
    environment = os.environ | {"PYTHONPATH": str(directory / "installed")}
    process = run_cli("demo", "--no-app", "-w", "workspace", cwd=directory, env=environment)
    assert process.returncode == 0, process.stdout + process.stderr
    assert "OpenSky" in process.stdout
    return Workspace(directory / "workspace")


def test_context_model_beats_majority_and_forest(demo):
    scores = run_query(demo, "from results.metrics where job = 'actions' and metric = 'accuracy'")
    accuracy = scores.pivot(index="model", columns="target", values="value")
    assert set(accuracy) == {"speed", "vertical", "course", "all"}
    assert (accuracy.loc["context"] > accuracy.loc[["majority", "forest"]].max()).all()


def test_every_page_renders_demo(demo):
    for entry, page in open_each_page(demo, "demo"):
        elements = page.get_by_test_id(re.compile("^st(VegaLiteChart|DataFrame|PageLink)$"))
        assert elements.locator("visible=true").count(), entry.title
        assert not page.get_by_test_id("stAlert").filter(has_text="run sectorwise").count(), (
            entry.title
        )


def test_overview_links_to_hotspot_resolution_and_flight(demo):
    top_item = run_query(demo, "from reporting.attention where detail like '%with clearances'")
    top_item = top_item.sort_values(["severity", "happened_at"], ascending=[False, True]).iloc[0]
    with serve_app(demo.path) as address, open_browser_page() as page:
        page.goto(address)
        main = page.get_by_test_id("stMain")
        # By its whole text, as a page's links do not always appear from the top down.
        main.get_by_role("link", name=f"{top_item['subject']} {top_item['detail']}").click()
        wait_until_rendered(page, f"Hotspot {top_item['hotspot_number']}")
        main.get_by_role("link", name="How to resolve it").click()
        wait_until_rendered(page, "Option 1")
        assert main.get_by_role("heading", name=f"Hotspot {top_item['hotspot_number']}").count()
        callsign = main.get_by_test_id("stCode").first.inner_text().split()[1].rstrip(",")
        main.get_by_role("link", name=callsign).click()
        wait_until_rendered(page, "Flight")
        assert main.get_by_role("heading", name=callsign).count()


def test_results_pass_dbt_tests(demo):
    process = run_cli("build", "--test", "--select", "source:results+", "-w", demo.path)
    assert process.returncode == 0, process.stdout


def test_cookbook_queries_return_rows(demo):
    assert len(read_cookbook_queries()) >= 12
    for question, sql in read_cookbook_queries().items():
        assert len(run_query(demo, sql)), question


def test_tracks_export_as_geojson(demo, tmp_path):
    sql = read_cookbook_queries()["Where did each flight go?"]
    run_cli("sql", sql, "-w", demo.path, "-o", tmp_path / "tracks.geojson")
    features = json.loads((tmp_path / "tracks.geojson").read_text())["features"]
    assert len(features) > 1200
    longitude_deg, latitude_deg = features[0]["geometry"]["coordinates"][0]
    assert 5 < longitude_deg < 11 < 45 < latitude_deg < 48


def test_pages_of_empty_workspace_name_next_command(workspace):
    for entry, page in open_each_page(workspace, "empty"):
        assert "sectorwise " in page.get_by_test_id("stMain").inner_text(), entry.title


def test_app_serves_cached_page_while_database_is_locked(demo):
    with serve_app(demo.path) as address, open_browser_page() as page:
        page.goto(f"{address}/sectors?sector=WEST4")
        wait_until_rendered(page, "WEST4")
        with demo.connect(write=True, timeout_s=5):
            page.reload()
            page.get_by_text("is writing to the workspace").wait_for()
            wait_until_rendered(page, "WEST4")


def test_demo_refuses_workspace_with_user_data(workspace):
    load_rows(workspace, "capacities", [{"sector_id": "A", "window_min": 60, "max_entries": 9}])
    assert "holds other data" in run_cli("demo", "--no-app", "-w", workspace.path).stderr


def test_failed_download_names_cause_and_alternative(tmp_path):
    offline_environment = {
        "XDG_CACHE_HOME": str(tmp_path),
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": "",
    }
    process = run_cli(
        "demo", "--no-app", "-w", tmp_path / "new", env=os.environ | offline_environment
    )
    assert "No matching distribution" in process.stderr
    assert "demo simulated" in process.stderr
