"""`sectorwise balance`: ground delays that keep every sector within its capacity."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from apps.cli.shared import (
    WorkspaceOption,
    open_built_workspace,
    override_settings,
    parse_utc_timestamp,
    print_result,
    print_text,
)
from warehouse.errors import SectorwiseError

if TYPE_CHECKING:
    from ml.balancing.request import BalancingRequest
    from warehouse.settings.balancing import BalancingSettings
    from warehouse.store.runs import JobResult
    from warehouse.store.workspace import Workspace


def _create_time_option(name: str, help_text: str) -> Any:
    return typer.Option(name, parser=parse_utc_timestamp, metavar="TIME", help=help_text)


def run_balance_command(
    starts_at: Annotated[
        datetime | None, _create_time_option("--from", "Start of the period (UTC).")
    ] = None,
    ends_at: Annotated[
        datetime | None, _create_time_option("--to", "Its end. Default: all the demand.")
    ] = None,
    present_at: Annotated[
        datetime | None,
        _create_time_option(
            "--at", "The present time: departed and imminent flights keep their slots."
        ),
    ] = None,
    scenario: Annotated[str | None, typer.Option(help="The capacity scenario.")] = None,
    method: Annotated[
        Literal["priced", "first-served", "scip", "nn-dcb", "neural", "all"] | None,
        typer.Option(help="Default: priced. `all` runs each in turn, to compare them."),
    ] = None,
    time_limit: Annotated[
        float | None, typer.Option(help="The search's time limit in seconds.")
    ] = None,
    gap: Annotated[float | None, typer.Option(help="Stop within this % of the bound.")] = None,
    max_delay: Annotated[int | None, typer.Option(help="The longest delay, in minutes.")] = None,
    notice: Annotated[int | None, typer.Option(help="Minutes of notice, with --at.")] = None,
    fairness: Annotated[float | None, typer.Option(help="0 to 1: shorten long waits.")] = None,
    cut: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SECTOR=PCT", help="What if capacity fell? Repeatable; * matches any."
        ),
    ] = None,
    cut_from: Annotated[
        datetime | None, _create_time_option("--cut-from", "When the cuts begin.")
    ] = None,
    cut_to: Annotated[datetime | None, _create_time_option("--cut-to", "When they end.")] = None,
    slots_from: Annotated[
        int | None, typer.Option(metavar="RUN", help="The run whose slots were issued.")
    ] = None,
    allow_overload: Annotated[
        bool, typer.Option("--allow-overload", help="If none is valid, keep the least overloaded.")
    ] = False,
    seed: Annotated[int | None, typer.Option(help="Repeats a run.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write the slot list here.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Delay flights on the ground so that every capacity is met, with a lower bound on the cost."""
    from ml.balancing.request import BalancingPeriod, BalancingRequest, CapacityCut

    if (cut_from or cut_to) and not cut:
        raise SectorwiseError("--cut-from and --cut-to need a --cut.")
    request = BalancingRequest(
        scenario=scenario,
        period=BalancingPeriod.from_bounds(starts_at, ends_at),
        present_at=present_at,
        cuts=tuple(
            CapacityCut.from_text(text, BalancingPeriod.from_bounds(cut_from, cut_to))
            for text in cut or ()
        ),
        slots_run_id=slots_from,
        allows_overload=allow_overload,
    )
    built_workspace = open_built_workspace(workspace)
    if output and (output.resolve() == built_workspace.database or not output.parent.is_dir()):
        raise SectorwiseError(f"The slot list cannot go to {output}; choose another --output.")
    settings = override_settings(
        built_workspace.settings.balancing,
        method=None if method == "all" else method,
        time_limit_s=time_limit,
        target_gap_pct=gap,
        max_delay_min=max_delay,
        notice_min=notice,
        fairness=fairness,
        seed=seed,
    )
    run_methods = _compare_methods if method == "all" else _run_method
    result = run_methods(built_workspace, request, settings)
    if output:
        _write_slots(built_workspace, result, output)
    print_text("The slots are in results.ground_delays. Next: `sectorwise app`.")


def _run_method(
    workspace: Workspace, request: BalancingRequest, settings: BalancingSettings
) -> JobResult:
    """Balance `request` with `settings.method`, then store and print the result."""
    from apps.summaries import format_summary
    from apps.summaries.balancing import format_overload_report
    from ml.balancing.job import OverloadError, balance_demand
    from ml.common.drivers import run_job

    try:
        result = run_job(
            workspace, lambda: balance_demand(workspace, request, settings), format_summary
        )
    except OverloadError as error:
        raise SectorwiseError(
            f"{format_overload_report(error.result)}\nNothing was stored. Allow longer delays or "
            "more time, or store that schedule, marked as overloaded, with --allow-overload."
        ) from error
    print_result(result)
    return result


def _compare_methods(
    workspace: Workspace, request: BalancingRequest, settings: BalancingSettings
) -> JobResult:
    """Run every method on one case. `settings.method` is last, so that its slots are issued."""
    from ml.balancing.dataset import read_latest_run_id
    from ml.balancing.methods import METHOD_SOLVERS

    request = replace(request, newest_run_id=read_latest_run_id(workspace))
    for method in METHOD_SOLVERS:
        if method != settings.method:
            try:
                _run_method(workspace, request, settings.model_copy(update={"method": method}))
            except SectorwiseError as error:
                print_text(f"Skipped {method}: {str(error).splitlines()[0].split('. ')[0]}")
            print_text("")
    return _run_method(workspace, request, settings)


def _write_slots(workspace: Workspace, result: JobResult, output: Path) -> None:
    """Export the slot list of `result` to `output`, in the format that its suffix names."""
    from apps.cli.commands.sql import FORMAT_BY_SUFFIX
    from warehouse.store.export import export_rows

    with workspace.connect() as connection:
        slots = connection.sql(f"""
            select ground_delays.* exclude (run_id), is_valid as meets_capacities
            from results.ground_delays join results.schedules using (run_id)
            where run_id = {result.run_id} order by new_departs_at, flight_id
        """)
        export_rows(slots, FORMAT_BY_SUFFIX.get(output.suffix.lower(), "csv"), output)
