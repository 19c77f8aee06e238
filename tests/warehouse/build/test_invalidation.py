"""Editing source code invalidates the compiled kernels and the tables that depend on it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.workspaces import run_cli, run_query
from warehouse.build.builder import list_kernel_sources
from warehouse.source_graph import find_source_closure
from warehouse.store.workspace import Workspace

ROOT = Path(__file__).parents[3]
CALLEE_SOURCE = "from warehouse.core.jit import kernel\n@kernel\ndef get_value(): return {}\n"
CALLER_SOURCE = """
from warehouse.core.jit import kernel
{}
@kernel
def call_callee(): return get_value()
print(call_callee(), sum(call_callee.stats.cache_hits.values()))
"""


@pytest.mark.parametrize(
    "import_statement",
    ["from .inner.callee import get_value", "from kernels.inner import get_value"],
    ids=["relative import", "re-export"],
)
def test_editing_callee_recompiles_caller(tmp_path, import_statement):
    (inner := tmp_path / "kernels" / "inner").mkdir(parents=True)
    (inner.parent / "__init__.py").touch()
    (inner / "__init__.py").write_text("from .callee import get_value")
    (inner.parent / "caller.py").write_text(CALLER_SOURCE.format(import_statement))

    def run_caller(callee_value):
        (inner / "callee.py").write_text(CALLEE_SOURCE.format(callee_value))
        command = [sys.executable, "-B", "-m", "kernels.caller"]
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    # The value, and the number of cache hits.
    assert [run_caller(1), run_caller(1), run_caller(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_kernels_digest_covers_every_import_of_python_models(tmp_path):
    shutil.copytree(ROOT / "warehouse", tmp_path / "warehouse")
    imported_paths = set()
    for model_path in (ROOT / "dbt_project").rglob("*.py"):
        model_copy = Path(shutil.copy(model_path, tmp_path))
        imported_paths |= find_source_closure(model_copy, include_deferred=True) - {model_copy}
    imported_paths = {ROOT / path.relative_to(tmp_path) for path in imported_paths}
    assert ROOT / "warehouse" / "store" / "airspaces.py" in imported_paths
    assert imported_paths <= set(list_kernel_sources())


def test_editing_macro_or_module_rebuilds_dependent_models(tmp_path):
    source_directory, workspace = tmp_path / "source", Workspace(tmp_path / "workspace").create()
    for name in ("apps", "dbt_project", "ml", "warehouse"):
        shutil.copytree(ROOT / name, source_directory / name)

    def build_and_read_digests():
        environment = os.environ | {"PYTHONPATH": str(source_directory)}
        process = run_cli("build", "-w", workspace.path, env=environment)
        assert process.returncode == 0, process.stdout + process.stderr
        return set(
            run_query(workspace, "select relation, code from meta.built_days").itertuples(False)
        )

    def list_rebuilt_models(relative_path, old_text, new_text):
        before, path = build_and_read_digests(), source_directory / relative_path
        assert old_text in path.read_text()
        path.write_text(path.read_text().replace(old_text, new_text))
        return {row.relation for row in build_and_read_digests() - before}

    rebuilt = list_rebuilt_models("warehouse/store/airspaces.py", "\nfrom ", "\n# edit\nfrom ")
    assert {"features.hotspot_snapshots", "features.reaction_states"} <= rebuilt
    assert "marts.sector_visits" not in rebuilt

    rebuilt = list_rebuilt_models("dbt_project/macros/geometry.sql", "radians(", "1 * radians(")
    assert "intermediate.int_entry_exit_states" in rebuilt
    assert "features.hotspot_snapshots" not in rebuilt
