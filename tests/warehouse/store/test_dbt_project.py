"""The Sectorwise dbt package beside a user's packages."""

import shutil

import pytest

from tests.support.workspaces import run_plain_dbt
from warehouse.errors import SectorwiseError
from warehouse.store.workspace import Workspace

USER_PACKAGES = "# Shared with the team.\npackages:\n  - local: team\n"


@pytest.mark.parametrize("file_name", ["packages.yml", "dependencies.yml"])
def test_package_is_declared_beside_user_packages(tmp_path, file_name):
    (tmp_path / file_name).write_text(USER_PACKAGES)
    Workspace(tmp_path).create().create()
    assert (tmp_path / file_name).read_text() == USER_PACKAGES + "  - local: vendor/sectorwise\n"
    assert (tmp_path / "packages.yml").exists() == (file_name == "packages.yml")


def test_invalid_packages_file_is_named_and_kept(tmp_path):
    (tmp_path / "packages.yml").write_text("packages: [")
    with pytest.raises(SectorwiseError, match=r"packages\.yml is not valid YAML"):
        Workspace(tmp_path).create()
    assert (tmp_path / "packages.yml").read_text() == "packages: ["


def test_dbt_deps_keeps_models_also_after_workspace_moves(workspace, tmp_path):
    (workspace.path / "team" / "models").mkdir(parents=True)
    (workspace.path / "team" / "dbt_project.yml").write_text("name: team")
    (workspace.path / "team" / "models" / "answer.sql").write_text("select 42 as answer")
    with (workspace.path / "packages.yml").open("a") as packages_file:
        packages_file.write("  - local: team\n")
    run_plain_dbt(workspace, "deps")
    moved = Workspace(shutil.copytree(workspace.path, tmp_path / "moved", symlinks=True))
    shutil.rmtree(workspace.path / "vendor")
    listed_models = run_plain_dbt(moved, "ls", "--resource-type", "model").split()
    assert {"team.answer", "sectorwise.marts.flights"} <= set(listed_models)
