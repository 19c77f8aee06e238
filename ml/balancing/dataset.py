"""Reads one balancing case from the warehouse: its flights, capacities and issued slots."""

from dataclasses import dataclass
from datetime import timedelta
from fnmatch import fnmatchcase

import ibis
import numpy as np
import pandas as pd

from ml.balancing.delay_limits import compute_delay_limits
from ml.balancing.request import (
    EARLIEST_AT,
    LATEST_AT,
    BalancingPeriod,
    BalancingRequest,
    CapacityCut,
)
from ml.balancing.tables import BalancingTables
from ml.common.provenance import read_provenance
from warehouse.errors import SectorwiseError
from warehouse.settings.balancing import BalancingSettings
from warehouse.store.workspace import TableGetter, Workspace

READ_MARGIN = timedelta(days=2)
"""A flight and its delay each last at most a day, so rows further from the period are ignored."""
MAX_VISITS = 3_000_000
HELD_BY_COLUMNS = ["held_by_sector_id", "held_by_measure", "held_by_starts_at", "held_by_ends_at"]


@dataclass(frozen=True)
class BalancingCase:
    """The tables of one case, with their origin."""

    tables: BalancingTables
    scenario: str
    sources: list[str]
    """The sources of its demand: any of `demand`, `plans` and `flown`."""
    provenance_by_input: dict[str, list[str]]
    """For each kind of input, which of recorded, inferred, assumed and simulated it is."""
    slots_run_ids: list[int]
    """The runs whose slots count as issued."""

    @property
    def provenance(self) -> set[str]:
        """The union of all inputs' provenance."""
        return set().union(*self.provenance_by_input.values())


def read_case(
    workspace: Workspace, request: BalancingRequest, settings: BalancingSettings
) -> BalancingCase:
    """Read the case that `request` selects, and apply its capacity cuts."""
    with workspace.open_tables() as get_table:
        visits = _read_visits(get_table, request.period)
        scenario, capacities = _read_capacities(get_table, request.scenario or settings.scenario)
        openings = _fetch_frame(get_table("marts.sector_openings"))
        issued_slots = _read_issued_slots(get_table, request)

    flights = compute_delay_limits(visits, issued_slots, capacities, request, settings)
    visits = visits[visits["flight_id"].isin(flights["flight_id"])]
    openings = _select_openings(openings, pd.Series(visits["sector_id"].unique()))
    capacities = capacities[
        capacities["sector_id"].isin(openings["open_sector_id"])
        & (capacities["valid_to"] > flights["departs_at"].min())
        & (capacities["valid_from"] < flights["arrives_at"].max() + READ_MARGIN)
    ]
    if capacities.empty:
        raise SectorwiseError(
            f"No capacity of scenario {scenario!r} is in force for an open sector that this demand "
            f"visits, such as {openings['open_sector_id'].iloc[0]}; check the names and the dates."
        )

    sources = sorted(visits["source"].unique())
    inputs = {"flights": visits, "capacities": capacities, "opening times": openings}
    provenance = {
        name: sorted(rows["provenance"].dropna().unique()) for name, rows in inputs.items()
    }
    if sources != ["demand"]:
        provenance["sectors"] = sorted(read_provenance(workspace, "staging.stg_sector_volumes"))
    starts_at = max(request.period.starts_at, request.present_at or EARLIEST_AT)
    tables = BalancingTables(
        flights,
        visits[["flight_id", "sector_id", "entered_at", "exited_at"]],
        pd.concat(
            [capacities, *(_compute_cut_capacities(capacities, cut) for cut in request.cuts)]
        ),
        openings,
        BalancingPeriod(starts_at, request.period.ends_at),
    )
    slots_run_ids = sorted(flights["issued_run_id"].dropna().astype(int).unique().tolist())
    return BalancingCase(tables, scenario, sources, provenance, slots_run_ids)


def read_demand_days(workspace: Workspace) -> list[pd.Timestamp]:
    """Return the UTC days that have demand, in order."""
    with workspace.open_tables() as get_table:
        days = _fetch_frame(get_table("marts.demand_visits").select("day").distinct())
    return sorted(pd.to_datetime(days["day"]))


def read_latest_run_id(workspace: Workspace) -> int:
    """Return the highest `run_id` of any job, or 0 if there is no run."""
    with workspace.open_tables() as get_table:
        return int(get_table("results.runs").run_id.max().fill_null(0).execute())


def _fetch_frame(rows: ibis.Table) -> pd.DataFrame:
    """Execute `rows` through Arrow, which copies no strings and so is several times faster."""
    return rows.to_pyarrow().to_pandas()


def _read_visits(get_table: TableGetter, period: BalancingPeriod) -> pd.DataFrame:
    """Return the demand within `READ_MARGIN` of `period`, or raise if it exceeds `MAX_VISITS`."""
    all_visits = get_table("marts.demand_visits")
    first_day, last_day = (
        (period.starts_at - READ_MARGIN).date(),
        (period.ends_at + READ_MARGIN).date(),
    )
    visits = all_visits.filter(all_visits.day.between(first_day, last_day))
    if (visit_count := visits.count().execute()) > MAX_VISITS:
        raise SectorwiseError(
            f"This demand has {visit_count:,} sector visits, and one run takes at most "
            f"{MAX_VISITS:,}: choose a shorter period with --from and --to."
        )
    if not visit_count and not all_visits.count().execute():
        raise SectorwiseError(
            "There is no demand to balance; load demand, or sectors with plans or tracks."
        )
    return _fetch_frame(visits.drop("day"))


def _read_capacities(get_table: TableGetter, scenario: str | None) -> tuple[str, pd.DataFrame]:
    """Return the name and capacities of `scenario`, or of the default scenario if it is empty."""
    capacities = get_table("raw.capacities")
    names = sorted(_fetch_frame(capacities.select("scenario").distinct())["scenario"])
    if not names:
        raise SectorwiseError(
            "There are no capacities; load some with `sectorwise load capacities`."
        )
    scenario = scenario or (names[0] if len(names) == 1 else "default")
    if scenario not in names:
        raise SectorwiseError(
            f"There is no scenario {scenario!r}; choose with --scenario from {', '.join(names)}."
        )
    selected = capacities.filter(capacities.scenario == scenario).mutate(
        max_entries=capacities.max_entries.floor(),
        max_occupancy=capacities.max_occupancy.floor(),
        valid_from=capacities.valid_from.fill_null(EARLIEST_AT),
        valid_to=capacities.valid_to.fill_null(LATEST_AT),
    )
    return scenario, _fetch_frame(selected).astype({"max_entries": float, "max_occupancy": float})


def _read_issued_slots(get_table: TableGetter, request: BalancingRequest) -> pd.DataFrame:
    """Return each flight's latest slot, or none if `request` has no period and no present time."""
    runs, slots = get_table("results.schedules"), get_table("results.ground_delays")
    if request.slots_run_id is not None:
        runs = runs.filter(runs.run_id == request.slots_run_id)
        if not runs.count().execute():
            raise SectorwiseError(f"Run {request.slots_run_id} is not a stored schedule.")
    elif request.present_at or request.period != BalancingPeriod():
        # A what-if's slots count as issued only in a re-run with the same cuts.
        runs = runs.filter(runs.cuts.isnull() | (runs.cuts == (request.cuts_label or "")))
        if request.newest_run_id is not None:
            runs = runs.filter(runs.run_id <= request.newest_run_id)
    else:
        runs = runs.limit(0)
    slots = slots.semi_join(runs, "run_id")
    latest_slots = slots.filter(slots.run_id == slots.run_id.max().over(group_by=slots.flight_id))
    return _fetch_frame(
        latest_slots.select("flight_id", "new_departs_at", *HELD_BY_COLUMNS, issued_run_id="run_id")
    )


def _select_openings(openings: pd.DataFrame, sector_ids: pd.Series) -> pd.DataFrame:
    """Return the `openings` of `sector_ids`. A sector that has none is always open by itself."""
    openings = openings[openings["sector_id"].isin(sector_ids)]
    missing_ids = sector_ids[~sector_ids.isin(openings["sector_id"])]
    default_openings = pd.DataFrame(
        {
            "sector_id": missing_ids,
            "open_sector_id": missing_ids,
            "valid_from": EARLIEST_AT,
            "valid_to": LATEST_AT,
        }
    )
    return pd.concat([openings, default_openings])


def _compute_cut_capacities(capacities: pd.DataFrame, cut: CapacityCut) -> pd.DataFrame:
    """Return the rows to add to `capacities` for `cut`. The lowest capacity in force applies."""
    is_match = [
        sector_id == cut.pattern or fnmatchcase(sector_id, cut.pattern)
        for sector_id in capacities["sector_id"]
    ]
    rows = capacities[is_match].copy()
    rows["valid_from"] = rows["valid_from"].clip(lower=cut.period.starts_at)
    rows["valid_to"] = rows["valid_to"].clip(upper=cut.period.ends_at)
    rows = rows[rows["valid_from"] < rows["valid_to"]]
    if rows.empty:
        raise SectorwiseError(f"No visited open sector has a capacity for the what-if: {cut}.")
    limit_columns = ["max_entries", "max_occupancy"]
    rows[limit_columns] = np.floor(rows[limit_columns] * (100 - cut.cut_pct) / 100)
    return rows
