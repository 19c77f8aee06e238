"""The app in a headless browser."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from apps.dashboard.navigation import PAGES

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
BROWSER_OPTIONS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@contextmanager
def serve_app(workspace_path):
    """Start the app on a free local port, and yield its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-P", "-m", "apps.cli", "app", "--no-browser", f"--port={port}"]
    server = subprocess.Popen(
        [*command, f"--workspace={workspace_path}"], stdout=subprocess.DEVNULL
    )
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0 or server.poll() is not None:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


@contextmanager
def open_browser_page(**options):
    """Yield a page. Requests to other hosts are blocked and listed in `page.external_requests`."""
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, BROWSERS)), None)
        browser = playwright.chromium.launch(executable_path=path, args=BROWSER_OPTIONS)
        # A zone far from UTC exposes any time that is rendered as local.
        page = browser.new_page(
            viewport={"width": 1400, "height": 2400}, timezone_id="Pacific/Auckland", **options
        )
        page.set_default_timeout(60_000)
        page.external_requests = []

        def block_request(route):
            page.external_requests.append(route.request.url)
            route.abort()

        page.route(lambda url: not url.startswith("http://127.0.0.1:"), block_request)
        yield page
        browser.close()


def wait_until_rendered(page, title, screenshot=None):
    """Wait for the heading `title` and all charts; save `screenshot` in SECTORWISE_SCREENSHOTS."""
    page.get_by_role("heading", name=title, exact=True).first.wait_for()
    page.wait_for_selector('[data-test-script-state="notRunning"]')
    page.wait_for_function(
        """() => !document.querySelector('[data-testid="stSkeleton"]')
            && [...document.querySelectorAll('[data-testid="stVegaLiteChart"]')]
                .every(chart => !chart.offsetParent || chart.querySelector('svg, canvas'))"""
    )
    if screenshot and (directory := os.environ.get("SECTORWISE_SCREENSHOTS")):
        page.wait_for_timeout(1000)
        page.screenshot(path=f"{directory}/{screenshot}.png")


def open_each_page(workspace, label):
    """Yield each menu entry with the browser page, once it has rendered without an exception."""
    with serve_app(workspace.path) as address, open_browser_page() as page:
        page.goto(address)
        for entry in PAGES:
            page.get_by_test_id("stSidebarNav").get_by_text(entry.title, exact=True).click()
            wait_until_rendered(page, entry.title, f"{label}-{entry.name}")
            assert not page.get_by_test_id("stException").all_inner_texts(), entry.title
            yield entry, page
        assert not page.external_requests
