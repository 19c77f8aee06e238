import json
import subprocess
import sys
import tomllib

import pytest

from tests.support.workspaces import run_cli
from warehouse.settings import Settings


def test_startup_imports_no_heavy_library():
    script = "import sys, apps.cli.main; print(*sys.modules)"
    module_names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"duckdb", "numpy", "pandas", "pydantic", "sqlalchemy", "dbt"} & set(module_names)


def test_sql_output_escapes_formulas_and_markup(workspace, tmp_path):
    def run_sql(*options):
        query = "select '=1+1' as formula, '[red]x' as markup, -2 as number"
        return run_cli("sql", query, "-w", workspace.path, *options).stdout

    assert run_sql().split()[-3:] == ["=1+1", "[red]x", "-2"]
    assert run_sql("--format", "csv") == "formula,markup,number\n'=1+1,[red]x,-2\n"
    run_sql("--output", tmp_path / "rows.json")
    written = json.loads((tmp_path / "rows.json").read_text())
    assert written == [{"formula": "=1+1", "markup": "[red]x", "number": -2}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sql", "delete from raw.loads"], "read-only"),
        (["load", "tracks", "nowhere.csv"], "There is no file at nowhere.csv"),
        (["load", "trucks", "."], "choose from tracks"),
        (["train", "dogs"], "choose from actions"),
        (["train", "detection", "--tune"], "`train detection` does not support --tune"),
        (["train", "hotspots", "--workers", "2"], "does not support --scheduler or --workers"),
        (["train", "planning"], "run `sectorwise train reactions`"),
    ],
)
def test_errors_have_no_traceback(workspace, arguments, message):
    process = run_cli("--workspace", workspace.path, *arguments)
    assert process.returncode == 1
    assert message in process.stderr
    assert "Traceback" not in process.stderr


def test_status_lists_missing_inputs(workspace):
    assert "load tracks and sectors" in run_cli("status", "-w", workspace.path).stdout


def test_settings_output_is_valid_toml(workspace):
    output = run_cli("settings", "-w", workspace.path).stdout
    assert "# Lateral separation minimum." in output
    assert Settings.from_mapping(tomllib.loads(output)) == workspace.settings
