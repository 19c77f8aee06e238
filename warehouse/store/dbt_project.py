"""The analyst's dbt project in a workspace, and the Sectorwise package installed in it."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from warehouse.errors import SectorwiseError
from warehouse.files import digest_files

if TYPE_CHECKING:
    from ruamel.yaml import YAML

PACKAGE_DIRECTORY = Path(__file__).parents[2] / "dbt_project"
STARTER_DIRECTORY = Path(__file__).with_name("starter")
PACKAGE_NAME = "sectorwise"
PACKAGE_SOURCE = f"vendor/{PACKAGE_NAME}"
"""The workspace's copy of the dbt package, which `dbt deps` installs as a `local:` package."""


def compute_project_digest() -> str:
    """Return a digest of the package's models, macros, tests and docs."""
    suffixes = {".sql", ".py", ".yml", ".md"}
    return digest_files(path for path in PACKAGE_DIRECTORY.rglob("*") if path.suffix in suffixes)


def list_user_files(project_directory: Path) -> list[Path]:
    """Return the files that the analyst has added to the dbt project in `project_directory`."""
    subdirectories = ("models", "macros", "seeds", "tests", "snapshots", "analyses")
    return [
        path
        for name in subdirectories
        for path in (project_directory / name).rglob("*")
        if path.is_file()
    ]


def install_project(project_directory: Path, scratch_directory: Path) -> None:
    """Write any missing starter files, and install or refresh the Sectorwise package."""
    for name in ("models", "artifacts"):
        (project_directory / name).mkdir(parents=True, exist_ok=True)
    for starter_path in STARTER_DIRECTORY.iterdir():
        if not (project_directory / starter_path.name).exists():
            shutil.copyfile(starter_path, scratch_directory / starter_path.name).rename(
                project_directory / starter_path.name
            )

    _copy_package(project_directory / PACKAGE_SOURCE)
    _copy_package(project_directory / "dbt_packages" / PACKAGE_NAME)
    _declare_package(project_directory, scratch_directory)


def _copy_package(destination: Path) -> None:
    """Copy the dbt package to `destination`, unless its current version is already there."""
    digest_path, digest = destination / ".digest", compute_project_digest()
    if digest_path.exists() and digest_path.read_text() == digest:
        return
    if destination.is_symlink():
        # `dbt deps` links by absolute path, so a moved workspace's link leads outside it.
        destination.unlink()
    digest_path.unlink(missing_ok=True)
    shutil.rmtree(destination, ignore_errors=True)
    shutil.copytree(
        PACKAGE_DIRECTORY, destination, copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    digest_path.write_text(digest)


def _declare_package(project_directory: Path, scratch_directory: Path) -> None:
    """List the package in the project's package and lock files, beside the analyst's entries."""
    dependencies_path = project_directory / "dependencies.yml"
    # dbt refuses a project that lists packages in both files.
    uses_dependencies = dependencies_path.exists() and "packages" in _read_yaml(dependencies_path)
    packages_path = dependencies_path if uses_dependencies else project_directory / "packages.yml"
    # The lock file is needed too: dbt has read `packages_path` before `dbt_sectorwise` runs.
    entries = {
        project_directory / "package-lock.yml": {"local": PACKAGE_SOURCE, "name": PACKAGE_NAME},
        packages_path: {"local": PACKAGE_SOURCE},
    }
    for path, entry in entries.items():
        document = _read_yaml(path) if path.exists() else {}
        packages = document["packages"] = document.get("packages") or []
        if all(package.get("local") != PACKAGE_SOURCE for package in packages):
            packages.append(entry)
            _create_yaml_parser().dump(document, scratch_directory / path.name)
            (scratch_directory / path.name).replace(path)


def _read_yaml(path: Path) -> dict[str, Any]:
    from ruamel.yaml import YAMLError

    try:
        return _create_yaml_parser().load(path) or {}
    except YAMLError as error:
        raise SectorwiseError(f"{path} is not valid YAML: {error}") from error


def _create_yaml_parser() -> YAML:
    """Return a round-trip parser, which preserves the analyst's comments and quotes."""
    from ruamel.yaml import YAML

    parser = YAML()
    parser.preserve_quotes = True
    parser.indent(sequence=4, offset=2)
    return parser
