"""Selects the days and sectors of `features.reaction_states`, and builds their states."""

import logging
from collections.abc import Sequence
from datetime import date

from ml.common.days import read_full_days
from warehouse.build.builder import rebuild_selection
from warehouse.build.reaction_choices import read_choice_days, write_choices
from warehouse.errors import SectorwiseError
from warehouse.store.database import Connection, fetch_scalar
from warehouse.store.workspace import Workspace

TRACKED_DAYS_QUERY = """
    select list(distinct day order by day) from marts.flights where source = 'track'
"""
SECTORS_BY_VISIT_COUNT_QUERY = """
    select sector_id from marts.sector_visits group by 1 order by count(*) desc, 1
"""

log = logging.getLogger(__name__)


def read_selected_days(workspace: Workspace) -> list[date]:
    """Return the days whose reaction states are built, in ascending order."""
    with workspace.connect() as connection:
        return read_choice_days(connection)


def select_days(
    workspace: Workspace,
    first_day: date | None = None,
    last_day: date | None = None,
    sector_ids: Sequence[str] = (),
    day_count: int | None = None,
) -> list[date]:
    """Build the states of `sector_ids` from `first_day` to `last_day`, and return those days.

    Without `first_day`, the latest `day_count` full days are selected. Days that were selected
    earlier stay selected.
    """
    settings = workspace.settings.reactions
    full_days = read_full_days(workspace)
    with workspace.connect() as connection:
        # A partial day is built only if an explicit range includes it.
        available_days = fetch_scalar(connection, TRACKED_DAYS_QUERY) if first_day else full_days
        if not available_days:
            raise SectorwiseError("Reaction states need tracks; load some with `sectorwise load`.")
        days = [day for day in available_days if (first_day or day) <= day <= (last_day or day)]
        if not days:
            raise SectorwiseError(
                "No day from --from to --to has tracks; "
                f"the days with tracks are {available_days[0]} to {available_days[-1]}."
            )
        if first_day is None:
            days = days[-(day_count or settings.day_count) :]
        selected_sector_ids = _select_sectors(connection, sector_ids, settings.sector_count)
    period = " to ".join(map(str, sorted({days[0], days[-1]})))
    log.info("Building the reaction states of %s.", period)
    _rebuild_states(workspace, days, selected_sector_ids)
    return days


def clear_selection(workspace: Workspace) -> None:
    """Deselect every day, which empties `features.reaction_states`."""
    _rebuild_states(workspace, read_selected_days(workspace), [])


def _select_sectors(
    connection: Connection, requested_ids: Sequence[str], max_sector_count: int
) -> Sequence[str | None]:
    """Return `requested_ids`, or else the busiest sectors. `[None]` means all sectors."""
    openings = connection.execute("select sector_id, open_sector_id from marts.sector_openings")
    known_ids = {sector_id for row in openings.fetchall() for sector_id in row}
    if unknown_ids := sorted(set(requested_ids) - known_ids):
        raise SectorwiseError(f"There is no sector {unknown_ids[0]!r}; see marts.sector_openings.")
    if requested_ids:
        return sorted(set(requested_ids))
    ranked_ids = [row[0] for row in connection.execute(SECTORS_BY_VISIT_COUNT_QUERY).fetchall()]
    if len(ranked_ids) <= max_sector_count:
        return [None]
    log.info("Selecting the busiest %d of %s sectors.", max_sector_count, f"{len(ranked_ids):,}")
    return sorted(ranked_ids[:max_sector_count])


def _rebuild_states(
    workspace: Workspace, days: Sequence[date], sector_ids: Sequence[str | None]
) -> None:
    rebuild_selection(
        workspace,
        "reaction_states+",
        lambda connection: write_choices(connection, days, sector_ids),
    )
