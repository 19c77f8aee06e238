"""The separation minima that apply to a recorded flight, by volume and level."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from warehouse.core.jit import Floats, kernel
from warehouse.core.separation import SeparationMinima, build_minima
from warehouse.settings.separation import SeparationSettings

VISIT_FLIGHT, VISIT_VOLUME, VISIT_ENTERED_S, VISIT_EXITED_S = range(4)
_FLOOR_FT, _CEILING_FT, _LATERAL_NM, _VERTICAL_FT, _HAS_SECTORS = range(5)
_ROUNDING_MARGIN_FT = 1e-6


class MinimaTable(NamedTuple):
    """`SeparationSettings` and the flights' visits to its volumes, in a form that kernels read."""

    en_route: SeparationMinima
    terminal_ceiling_ft: float
    terminal_lateral_nm: float
    volumes: Floats
    """One row per volume, in order of precedence."""
    visits: Floats
    """One row per visit to a volume's sectors, with the `VISIT_*` columns, sorted by flight."""
    boundaries_ft: Floats
    """Every altitude at which the minima can change."""


class AppliedMinima(NamedTuple):
    """The minima of one flight or pair at one time."""

    lateral_nm: float
    vertical_ft: float
    is_assumed: bool
    """Whether `lateral_nm` is the terminal default."""
    is_assessed: bool
    """False below the floor, where the other fields only serve to compare times."""


def build_minima_table(settings: SeparationSettings, visits: Mapping[str, Any]) -> MinimaTable:
    """Combine `settings` with `visits`: the columns flight, volume_name, entered_s and exited_s.

    A volume with sectors precedes one without, and otherwise the smaller minima do.
    """
    names = sorted(
        settings.volumes,
        key=lambda name: (
            not settings.volumes[name].sectors,
            settings.volumes[name].lateral_nm,
            settings.volumes[name].vertical_ft,
        ),
    )
    volumes = np.empty((len(names), 5))
    for row, volume in enumerate(settings.volumes[name] for name in names):
        # A pressure altitude can be negative, and is then still in a volume that starts at FL0.
        limits_ft = 100 * volume.fl_min or -math.inf, 100 * volume.fl_max
        volumes[row] = (*limits_ft, volume.lateral_nm, volume.vertical_ft, bool(volume.sectors))
    volume_indices = [names.index(name) for name in visits["volume_name"]]
    visit_rows = np.column_stack(
        [visits["flight"], volume_indices, visits["entered_s"], visits["exited_s"]]
    ).astype(float)
    default_boundaries_ft = [
        settings.floor_ft,
        settings.terminal_ceiling_ft,
        settings.upper_above_ft + settings.level_tolerance_ft,
    ]
    return MinimaTable(
        build_minima(settings),
        float(settings.terminal_ceiling_ft),
        float(min(settings.terminal_lateral_nm, settings.lateral_nm)),
        volumes,
        visit_rows[np.argsort(visit_rows[:, VISIT_FLIGHT])],
        np.union1d(default_boundaries_ft, volumes[:, [_FLOOR_FT, _CEILING_FT]]),
    )


@kernel
def get_flight_visits(table: MinimaTable, flight: float) -> Floats:
    """Return the rows of `table.visits` that belong to `flight`."""
    low, high = 0, len(table.visits)
    while low < high:
        middle = (low + high) // 2
        if table.visits[middle, VISIT_FLIGHT] < flight:
            low = middle + 1
        else:
            high = middle
    while high < len(table.visits) and table.visits[high, VISIT_FLIGHT] == flight:
        high += 1
    return table.visits[low:high]


@kernel
def find_flight_minima(
    table: MinimaTable, flight_visits: Floats, altitude_ft: float, at_s: float
) -> AppliedMinima:
    """Return the minima of a flight with `flight_visits` that is at `altitude_ft` at `at_s`."""
    en_route = table.en_route
    is_upper = altitude_ft > en_route.upper_above_ft + en_route.level_tolerance_ft
    altitude_ft += _ROUNDING_MARGIN_FT
    for index in range(len(table.volumes)):
        if not table.volumes[index, _FLOOR_FT] <= altitude_ft < table.volumes[index, _CEILING_FT]:
            continue
        is_inside = not table.volumes[index, _HAS_SECTORS]
        for row in range(len(flight_visits)):
            is_inside |= flight_visits[row, VISIT_VOLUME] == index and (
                flight_visits[row, VISIT_ENTERED_S] <= at_s <= flight_visits[row, VISIT_EXITED_S]
            )
        if is_inside:
            vertical_ft = table.volumes[index, _VERTICAL_FT]
            if is_upper:
                vertical_ft = max(vertical_ft, en_route.upper_vertical_ft)
            return AppliedMinima(table.volumes[index, _LATERAL_NM], vertical_ft, False, True)

    is_terminal = altitude_ft < table.terminal_ceiling_ft
    return AppliedMinima(
        table.terminal_lateral_nm if is_terminal else en_route.lateral_nm,
        en_route.upper_vertical_ft if is_upper else en_route.vertical_ft,
        is_terminal,
        altitude_ft >= en_route.floor_ft,
    )


@kernel
def combine_minima(minima_a: AppliedMinima, minima_b: AppliedMinima) -> AppliedMinima:
    """Return the minima of a pair: the larger of each, if both flights are assessed."""
    lateral_nm = max(minima_a.lateral_nm, minima_b.lateral_nm)
    return AppliedMinima(
        lateral_nm,
        max(minima_a.vertical_ft, minima_b.vertical_ft),
        (minima_a.is_assumed or minima_a.lateral_nm < lateral_nm)
        and (minima_b.is_assumed or minima_b.lateral_nm < lateral_nm),
        minima_a.is_assessed and minima_b.is_assessed,
    )
