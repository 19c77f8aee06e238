"""The command-line entry point: the list of commands, and error reporting."""

import logging
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from apps.cli.commands.app import run_app_command
from apps.cli.commands.balance import run_balance_command
from apps.cli.commands.briefing import run_briefing_command
from apps.cli.commands.build import run_build_command
from apps.cli.commands.demo import run_demo_command
from apps.cli.commands.docs import run_docs_command
from apps.cli.commands.forecast import run_forecast_command
from apps.cli.commands.load import run_load_command
from apps.cli.commands.plan import run_plan_command
from apps.cli.commands.predict import run_predict_command
from apps.cli.commands.reactions import run_reactions_command
from apps.cli.commands.resolve import run_resolve_command
from apps.cli.commands.sectorise import run_sectorise_command
from apps.cli.commands.settings import run_settings_command
from apps.cli.commands.simulate import run_simulate_command
from apps.cli.commands.sql import run_sql_command
from apps.cli.commands.status import run_status_command
from apps.cli.commands.train import run_train_command
from apps.cli.commands.unload import run_unload_command
from apps.cli.shared import WorkspaceOption, print_text
from warehouse.errors import SectorwiseError

COMMANDS: dict[str, Callable[..., None]] = {
    "demo": run_demo_command,
    "load": run_load_command,
    "simulate": run_simulate_command,
    "build": run_build_command,
    "train": run_train_command,
    "predict": run_predict_command,
    "app": run_app_command,
    "balance": run_balance_command,
    "briefing": run_briefing_command,
    "docs": run_docs_command,
    "forecast": run_forecast_command,
    "plan": run_plan_command,
    "reactions": run_reactions_command,
    "resolve": run_resolve_command,
    "sectorise": run_sectorise_command,
    "settings": run_settings_command,
    "sql": run_sql_command,
    "status": run_status_command,
    "unload": run_unload_command,
}
CONTEXT_SETTINGS = {"build": {"allow_extra_args": True, "ignore_unknown_options": True}}
"""`build` passes the options that it does not know on to dbt."""

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def apply_global_options(
    workspace: WorkspaceOption = None,
    debug: Annotated[bool, typer.Option("--debug", help="Show an error's traceback.")] = False,
) -> None:
    """Sectorwise: an air traffic analytics warehouse. Start with `sectorwise demo`."""
    if workspace:
        os.environ["SECTORWISE_WORKSPACE"] = str(workspace)
    if debug:
        os.environ["SECTORWISE_DEBUG"] = "1"


for name, command in COMMANDS.items():
    app.command(name, context_settings=CONTEXT_SETTINGS.get(name))(command)


def main() -> None:
    """Run the command line. An error is printed without its traceback unless --debug is given."""
    log_handler = logging.StreamHandler()
    for package in ("apps", "ml", "warehouse"):
        logging.getLogger(package).setLevel(logging.INFO)
        logging.getLogger(package).addHandler(log_handler)
        logging.getLogger(package).propagate = False
    try:
        app(prog_name="sectorwise")
    except Exception as error:
        if os.environ.get("SECTORWISE_DEBUG"):
            raise
        print_text(f"Error: {_format_error(error)}", err=True)
        sys.exit(1)


def _format_error(error: Exception) -> str:
    if isinstance(error, SectorwiseError):
        return str(error)
    first_line = (str(error).splitlines() or [""])[0].rstrip(".")
    return f"{first_line} ({type(error).__name__}; `sectorwise --debug` shows the traceback)."
