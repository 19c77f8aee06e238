"""The sector, entry time and predicted exit position of each report."""

import numpy as np

from warehouse.core.aircraft.performance import Records
from warehouse.core.jit import Floats, kernel
from warehouse.core.sectors import SectorVolumes, get_sector_indices, locate_volumes
from warehouse.features.reactions.routes import project_route
from warehouse.features.reactions.sightings import POSITION_FIELDS

EXIT_STEP_COUNT = 60
"""The number of route samples that are searched for the exit. The last one is the fallback."""
EXIT_UPDATE_INTERVAL_S = 60


def assign_sectors(reports: Records, volumes: SectorVolumes) -> None:
    """Set `sector` (an open sector) and `entered_s`. `reports` are sorted by flight and time."""
    positions = np.column_stack([reports[name] for name in POSITION_FIELDS])
    volume_indices = locate_volumes(volumes, positions, reports["at_s"].copy())
    reports["sector"] = get_sector_indices(volumes, volume_indices)
    reports["entered_s"] = reports["at_s"][_find_run_starts(reports["flight"], reports["sector"])]


def predict_exits(reports: Records, waypoints: Floats, volumes: SectorVolumes) -> None:
    """Set the position at which each remaining route leaves its sector at the current altitude.

    The prediction uses the sectors open at the time, and is updated every
    `EXIT_UPDATE_INTERVAL_S`. The recorded exit is not used, because it would leak future data.
    """
    update_periods = reports["at_s"] // EXIT_UPDATE_INTERVAL_S
    run_starts = _find_run_starts(reports["flight"], reports["entered_s"], update_periods)
    start_rows, run_indices = np.unique(run_starts, return_inverse=True)
    samples = _project_routes(reports[start_rows], waypoints)
    sampled_s = np.repeat(reports["at_s"][start_rows], EXIT_STEP_COUNT)
    volume_indices = locate_volumes(volumes, samples.reshape(-1, 3), sampled_s)
    sectors = get_sector_indices(volumes, volume_indices).reshape(-1, EXIT_STEP_COUNT)
    is_outside = sectors != reports["sector"][start_rows, None]
    is_outside[:, -1] = True
    exits = samples[np.arange(len(start_rows)), is_outside.argmax(axis=1)][run_indices]
    reports["exit_latitude_deg"], reports["exit_longitude_deg"] = exits[:, 0], exits[:, 1]


@kernel
def _project_routes(sightings: Records, waypoints: Floats) -> Floats:
    samples = np.empty((len(sightings), EXIT_STEP_COUNT, 3))
    for row in range(len(sightings)):
        project_route(sightings[row], waypoints, 1.0, 0, samples[row])
    return samples


def _find_run_starts(*keys: np.ndarray) -> np.ndarray:
    """Return, for each row, the first row of its run of consecutive rows with equal `keys`."""
    is_start = np.any([np.diff(key, prepend=np.nan) != 0 for key in keys], axis=0)
    return np.maximum.accumulate(np.where(is_start, np.arange(len(is_start)), 0))
