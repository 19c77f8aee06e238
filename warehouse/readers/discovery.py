"""Expands the paths of a command to the files that hold data."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path, PurePath

from warehouse.errors import SectorwiseError

_AUXILIARY_NAME_PATTERN = re.compile(
    r"(?i)(readme|licen[cs]e|copying|notice)(-[\w.-]+)?(\.(txt|md|rst|html|pdf))?"
    r"|.*\.(dbf|shx|prj|cpg|sbn|sbx|qix|qmd|shp\.xml|png|jpe?g|gif)"
    r"|thumbs\.db|desktop\.ini|_success|~\$.*"
)
_TAR_PART_PATTERN = re.compile(r"(?<=\.tar\.)a[a-z]$")


def find_files(paths: Iterable[Path | str]) -> list[Path]:
    """Return each file that `paths` names, once and in order. Each is a file, directory or glob.

    Hidden files in directories are left out. A tar that is split into parts is named by its first.
    """
    files: dict[Path, None] = {}
    for path in paths:
        expanded_path = Path(path).expanduser()
        pattern = glob.escape(str(expanded_path)) if expanded_path.exists() else str(expanded_path)
        matched_files = [
            file
            for match in map(Path, sorted(glob.glob(pattern, recursive=True)))  # noqa: PTH207
            for file in (sorted(match.rglob("*")) if match.is_dir() else [match])
            if file.is_file() and not is_hidden(file.relative_to(match))
        ]
        if not matched_files:
            raise SectorwiseError(f"There is no file at {path}.")
        for file in matched_files:
            files[file.with_name(_TAR_PART_PATTERN.sub("aa", file.name)).resolve()] = None
    return list(files)


def is_hidden(relative_path: PurePath) -> bool:
    """Return whether `relative_path` is hidden. OpenSky's `.2020-05-11` directories are not."""
    return any(
        re.match(r"\.(?!\.$|\d{4}-\d\d-\d\d$)|__MACOSX$", part) for part in relative_path.parts
    )


def is_auxiliary(file_name: str) -> bool:
    """Return whether `file_name` is that of a README, a licence, an image or a shapefile's part."""
    return bool(_AUXILIARY_NAME_PATTERN.fullmatch(file_name))
