"""`sectorwise load`."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from apps.cli.shared import WorkspaceOption, open_workspace, parse_utc_timestamp, print_text

if TYPE_CHECKING:
    from warehouse.readers.report import LoadReport

KINDS = "tracks, sectors, configurations, plans, demand, capacities, clearances or weather."
MAX_LISTED_NAMES = 20


def run_load_command(
    kind: Annotated[str, typer.Argument(help=KINDS)],
    paths: Annotated[list[str], typer.Argument(help="Files, directories or globs.")],
    provenance: Annotated[
        Literal["recorded", "inferred", "assumed", "simulated"],
        typer.Option(help="Where the data comes from; results state it."),
    ] = "recorded",
    scenario: Annotated[str | None, typer.Option(help="Name these capacities.")] = None,
    plan_version: Annotated[
        Literal["filed", "regulated", "flown"] | None,
        typer.Option(help="The version of these plans, if the files do not state it."),
    ] = None,
    demand_mode: Annotated[
        Literal["add", "replace"] | None,
        typer.Option(
            help="Count this demand on top of its days' plans or tracks, or in their place."
        ),
    ] = None,
    bbox: Annotated[
        str | None,
        typer.Option(metavar="WEST,SOUTH,EAST,NORTH", help="Only track points in this box."),
    ] = None,
    starts_at: Annotated[
        datetime | None,
        typer.Option(
            "--from",
            parser=parse_utc_timestamp,
            metavar="TIME",
            help="Only track points from this time.",
        ),
    ] = None,
    ends_at: Annotated[
        datetime | None,
        typer.Option(
            "--to",
            parser=parse_utc_timestamp,
            metavar="TIME",
            help="Only track points before this time.",
        ),
    ] = None,
    heatmaps: Annotated[
        bool, typer.Option("--heatmaps", help="Read an ADSB.lol day's heatmaps, not its traces.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Report what the load would do, and store nothing.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Load files into the workspace, all or nothing."""
    from warehouse.readers.load import load_files
    from warehouse.readers.options import BoundingBox, TrackFilter

    bounding_box = None if bbox is None else BoundingBox.from_text(bbox)
    has_filter = bounding_box or starts_at or ends_at
    report = load_files(
        open_workspace(workspace),
        kind,
        paths,
        provenance=provenance,
        scenario=scenario,
        plan_version=plan_version,
        demand_mode=demand_mode,
        track_filter=TrackFilter(bounding_box, starts_at, ends_at) if has_filter else None,
        prefers_heatmaps=heatmaps,
        dry_run=dry_run,
    )
    print_load_report(report)
    _print_value_ranges(report)
    if dry_run:
        print_text("This was a dry run: nothing was stored.")
    elif report.load_ids:
        print_text("Next: `sectorwise build`.")


def print_load_report(report: LoadReport) -> None:
    """Print what became of every file and row of a load."""
    if report.new_file_count:
        row_counts = (f"{count:,} rows of {kind}" for kind, count in report.row_counts.items())
        verb = "Would load" if report.is_dry_run else "Loaded"
        print_text(
            f"{verb} {', '.join(row_counts)} from {_format_count(report.new_file_count, 'file')}."
        )
    if known_file_count := report.file_count - report.new_file_count:
        print_text(f"{_format_count(known_file_count, 'file')} held nothing new.")
    outcomes = [
        f"{sum(report.row_counts.values()):,} stored",
        f"{report.known_count:,} already known",
        f"{report.rejected_counts.total():,} rejected",
    ]
    if report.excluded_count:
        outcomes.append(f"{report.excluded_count:,} outside --bbox, --from and --to")
    print_text(f"Read {_format_count(report.read_count, 'row')}: {', '.join(outcomes)}.")
    if report.rejected_counts:
        print_text(
            "Rejected rows" + ", listed in raw.rejected_rows" * (not report.is_dry_run) + ":"
        )
        for reason, count in report.rejected_counts.most_common():
            print_text(f"{count:>10,}  {reason}")
    if report.replaced_count:
        verb = "would replace" if report.is_dry_run else "replaced"
        print_text(f"This {verb} {report.replaced_count:,} rows of earlier loads.")
    if report.ignored_columns:
        print_text(f"Ignored columns: {_format_names(sorted(report.ignored_columns))}.")
    if report.skipped_files:
        print_text(
            f"Files with no rows, or read with another: {_format_names(report.skipped_files)}."
        )
    for warning in report.warnings:
        print_text(f"Warning: {warning}")


def _print_value_ranges(report: LoadReport) -> None:
    for kind, ranges in report.value_ranges.items():
        print_text(f"Ranges of the {kind}, with times in UTC:")
        name_width = max(map(len, ranges))
        for name, bounds in ranges.items():
            print_text(f"  {name:<{name_width}}  {' to '.join(map(_format_value, bounds))}")


def _format_value(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _format_names(names: list[str]) -> str:
    omitted_count = len(names) - MAX_LISTED_NAMES
    return ", ".join(names[:MAX_LISTED_NAMES]) + f" and {omitted_count:,} more" * (
        omitted_count > 0
    )
