"""`sectorwise app`."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from apps.cli.shared import WorkspaceOption, open_workspace

SCRIPT_PATH = Path(__file__).parents[2] / "streamlit_app.py"


def run_app_command(
    port: Annotated[int | None, typer.Option(help="Default: the first free from 8501.")] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
    workspace: WorkspaceOption = None,
) -> None:
    """Browse the workspace. The app listens on this machine only."""
    options = {
        "server.address": "127.0.0.1",
        "server.headless": not browser,
        "server.showEmailPrompt": False,
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": False,
        "client.toolbarMode": "viewer",
        "theme.light.primaryColor": "#0072B2",
        "theme.dark.primaryColor": "#56B4E9",
        **({"server.port": port} if port else {}),
    }
    arguments = [sys.executable, "-P", "-m", "streamlit", "run", str(SCRIPT_PATH)]
    arguments += [f"--{name}={value}" for name, value in options.items()]
    # Otherwise a web page that rebinds its own name to this machine could reach the SQL page.
    arguments += [f"--server.allowedHosts={host}" for host in ("localhost", "127.0.0.1")]
    os.environ["SECTORWISE_WORKSPACE"] = str(open_workspace(workspace).path)
    if os.name == "nt":
        raise typer.Exit(subprocess.call(arguments))
    # Replacing this process with the server leaves no orphan process when it is killed.
    sys.stdout.flush()
    os.execv(sys.executable, arguments)
