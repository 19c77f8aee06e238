"""Times every command as a whole process and every page in a browser, on 1 and 60 days."""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from apps.dashboard.navigation import PAGES
from benchmarks.builds import HISTORY_DAYS, build_history
from benchmarks.large_days import write_shifted_day
from benchmarks.timing import print_cost, time_sectorwise
from ml.common.demos import run_demos
from tests.support.browser import open_browser_page, serve_app, wait_until_rendered
from warehouse.build.builder import build_workspace
from warehouse.readers.load import load_files
from warehouse.store.database import fetch_scalar
from warehouse.store.workspace import Workspace

CAPACITIES_QUERY = (
    "select distinct sector_id, 60 as window_min, 30 as max_entries from raw.sector_volumes"
)
BUSIEST_HOUR_QUERY = """
    select date_trunc('hour', first_seen_at) from marts.flights group by 1
    order by count(*) desc, 1 desc limit 1
"""
# Playwright waits before a click and polls after it, so the page itself records both times.
TIMING_SCRIPT = """
    addEventListener("pointerdown", () => { pressedAt = Date.now() }, true)
    new MutationObserver(() => {
        if (document.querySelector('[data-test-script-state="notRunning"]')) doneAt = Date.now()
    }).observe(document, {subtree: true, attributeFilter: ["data-test-script-state"]})
"""


def time_demos(directory: Path) -> None:
    """Time both demos in new workspaces."""
    for data in ("swiss", "simulated"):
        shutil.rmtree(path := directory / f"demo-{data}", ignore_errors=True)
        print_cost(f"demo {data}", time_sectorwise("demo", data, "--no-app", "-w", path))


def time_commands(directory: Path) -> None:
    """Time the everyday commands on the trained Swiss demo and on 60 days."""
    for workspace in (_prepare_demo(directory, "swiss"), prepare_scored_history(directory)):
        with workspace.connect() as connection:
            at = fetch_scalar(connection, BUSIEST_HOUR_QUERY)
        with TemporaryDirectory() as scratch:
            print(f"\n{workspace.path.name}")
            for arguments in (
                ["--help"],
                ["status"],
                ["build"],
                ["sql", "select count(*) from marts.flights"],
                ["sql", "from marts.encounters", "-o", f"{scratch}/encounters.parquet"],
                ["briefing", "-o", f"{scratch}/briefing.html"],
                ["forecast", "--at", at.isoformat()],
                ["resolve", "--at", at.isoformat()],
                ["balance", "--from", f"{at:%F}", "--to", f"{at:%F}T23:59", "--time-limit=5"],
                ["plan", "--date", f"{at:%F}"],
            ):
                print_cost(
                    " ".join(arguments[:2])[:46], time_sectorwise("-w", workspace.path, *arguments)
                )


def time_training(directory: Path) -> None:
    """Time each full training on the Swiss day, except PPO, which `resolution` times."""
    workspace = _prepare_demo(directory, "swiss")
    for job in ("actions", "trajectories", "hotspots", "reactions", "detection"):
        print_cost(f"train {job}", time_sectorwise("train", job, "-w", workspace.path))


def time_pages(directory: Path) -> None:
    """Time each page's first render on a new server, and a change of its first filter."""
    with serve_app(prepare_scored_history(directory).path) as address, open_browser_page() as page:
        page.add_init_script(TIMING_SCRIPT)
        page.goto(f"{address}/quality")
        wait_until_rendered(page, "Data quality")
        for entry in PAGES:
            link = page.get_by_test_id("stSidebarNav").get_by_text(entry.title, exact=True)
            started_s = time.time()
            link.click()
            wait_until_rendered(page, entry.title)
            line = f"{entry.title:24}{time.time() - started_s:6.2f} s cold"
            if (select_boxes := page.get_by_test_id("stSidebar").get_by_role("combobox")).count():
                select_boxes.first.click()
                if (other_options := page.get_by_role("option", selected=False)).count():
                    other_options.first.click()
                    page.wait_for_function("doneAt > pressedAt")
                    line += f"{page.evaluate('doneAt - pressedAt') / 1000:6.2f} s to react"
                page.keyboard.press("Escape")
            print(line, flush=True)


def _prepare_demo(directory: Path, data: str) -> Workspace:
    if not (path := directory / f"demo-{data}").exists():
        time_sectorwise("demo", data, "--no-app", "-w", path)
    return Workspace(path)


def prepare_scored_history(directory: Path) -> Workspace:
    """Return a workspace of 60 Swiss days, with assumed capacities and every job's results."""
    if not (path := directory / "scored-60-days").exists():
        history = build_history(
            directory, [write_shifted_day(directory, offset) for offset in range(HISTORY_DAYS)]
        )
        scored = Workspace(shutil.copytree(history.path, directory / "scoring", dirs_exist_ok=True))
        with scored.connect() as connection:
            connection.sql(CAPACITIES_QUERY).to_csv(capacities := str(directory / "capacities.csv"))
        load_files(scored, "capacities", [capacities], provenance="assumed")
        build_workspace(scored, quiet=True)
        list(run_demos(scored))
        for job in ("hotspots", "detection"):
            print_cost(
                f"60 days: predict {job}", time_sectorwise("predict", job, "-w", scored.path)
            )
        scored.path.rename(path)
    return Workspace(path)
