"""The account that a load gives of its files and rows."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any


@dataclass
class LoadReport:
    """What a load did, or in a dry run would do.

    `read_count` is the sum of the stored, known, rejected and excluded rows.
    """

    is_dry_run: bool = False
    file_count: int = 0
    """Files that had rows. A day of readsb traces counts as one."""
    new_file_count: int = 0
    """Of those, the files that stored a row."""
    load_ids: list[int] = field(default_factory=list)
    """The new rows of `raw.loads`. A file that repeats an earlier load has none."""
    read_count: int = 0
    row_counts: dict[str, int] = field(default_factory=dict)
    """Rows stored, by kind."""
    known_count: int = 0
    """Rows that equal ones that were already in force."""
    rejected_counts: Counter[str] = field(default_factory=Counter)
    """Rows rejected, by reason."""
    excluded_count: int = 0
    """Rows outside the track filter."""
    replaced_count: int = 0
    """Rows of earlier loads that are no longer in force."""
    ignored_columns: set[str] = field(default_factory=set)
    value_ranges: dict[str, dict[str, tuple[Any, Any]]] = field(default_factory=dict)
    """By kind and raw column, the minimum and maximum of the valid rows."""
    skipped_files: list[str] = field(default_factory=list)
    """Files that gave no rows: documentation, empty tables, and companions of other files."""
    warnings: list[str] = field(default_factory=list)

    def extend_range(self, kind: str, column: str, minimum: Any, maximum: Any) -> None:
        """Widen the range of `column` of `kind` to include `minimum` and `maximum`."""
        ranges = self.value_ranges.setdefault(kind, {})
        old_minimum, old_maximum = ranges.get(column, (minimum, maximum))
        ranges[column] = min(old_minimum, minimum), max(old_maximum, maximum)
