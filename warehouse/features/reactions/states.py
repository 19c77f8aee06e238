"""The feature table of sightings, which may come from recorded or predicted trajectories."""

import numpy as np
import pyarrow as pa

from warehouse.core.aircraft.performance import Records
from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats, Ints, kernel
from warehouse.core.units import S_PER_MIN
from warehouse.features.reactions.neighbours import APPROACH_FEATURES, find_neighbours
from warehouse.features.reactions.routes import compute_turn_and_distance
from warehouse.features.reactions.rules import NeighbourRules
from warehouse.features.reactions.sightings import Deviations

MAX_NEIGHBOURS = 3
NO_WAYPOINTS = np.empty((0, 2))
ACTION_HISTORY_KINDS = ("level", "speed", "course")
_TARGETS = ("exit", "destination", "waypoint", "second_waypoint", "third_waypoint")
_TARGET_FEATURES = tuple(
    f"{target}_{suffix}" for target in _TARGETS for suffix in ("turn_deg", "nm")
)
_COPIED_OWNSHIP_FEATURES = ("latitude_deg", "longitude_deg", "track_deg")
_COPIED_FLIGHT_FEATURES = ("altitude_ft", "groundspeed_kt", "vertical_rate_fpm")
_FLIGHT_FEATURES = (
    *_COPIED_FLIGHT_FEATURES,
    "to_cleared_ft",
    "to_planned_ft",
    *(f"since_{kind}_s" for kind in ACTION_HISTORY_KINDS),
    "in_sector_s",
)
OWNSHIP_FEATURES = (*_COPIED_OWNSHIP_FEATURES, *_FLIGHT_FEATURES, *_TARGET_FEATURES)
NEIGHBOUR_FEATURES = (*APPROACH_FEATURES, *_FLIGHT_FEATURES)
_NEIGHBOUR_LIST_TYPE = pa.list_(
    pa.struct([("flight", pa.int32()), *((name, pa.float32()) for name in NEIGHBOUR_FEATURES)])
)
STATE_SCHEMA = pa.schema(
    [
        ("flight", pa.int32()),
        ("at_s", pa.float64()),
        ("sector", pa.int32()),
        *((name, pa.float32()) for name in OWNSHIP_FEATURES),
        ("neighbour_count", pa.int16()),
        ("neighbours", _NEIGHBOUR_LIST_TYPE),
        ("sector_neighbour_count", pa.int16()),
        ("sector_neighbours", _NEIGHBOUR_LIST_TYPE),
    ]
)


def describe(
    sightings: Records,
    ownship_rows: Ints,
    deviations: Deviations,
    rules: NeighbourRules,
    waypoints: Floats = NO_WAYPOINTS,
) -> pa.Table:
    """Compute a row of `STATE_SCHEMA` for each of `sightings[ownship_rows]`.

    `sightings` are sorted by time, and `waypoints` are rows of latitude and longitude. Neighbour
    lists are sorted by decreasing urgency. The name is part of the documented API.
    """
    ownships = sightings[ownship_rows]
    pairs = find_neighbours(sightings, ownship_rows, waypoints, deviations, rules)
    approaches = dict(zip(APPROACH_FEATURES, pairs[:, 2:].T, strict=True))
    # The urgency order weights 1 NM of distance like 1 minute of time.
    margins = approaches["route_nm"] + approaches["closest_s"] / S_PER_MIN
    order = np.lexsort((margins, pairs[:, 0]))
    ownship_indices, intruders = pairs[order, 0].astype(int), sightings[pairs[order, 1].astype(int)]

    neighbour_columns = {name: values[order] for name, values in approaches.items()}
    neighbour_columns |= _compute_flight_features(intruders)
    neighbours = pa.StructArray.from_arrays(
        [
            intruders["flight"],
            *(_to_nullable_floats(neighbour_columns[name]) for name in NEIGHBOUR_FEATURES),
        ],
        fields=list(_NEIGHBOUR_LIST_TYPE.value_type),
    )
    is_same_sector = intruders["sector"] == ownships["sector"][ownship_indices]
    same_sector_rows = np.flatnonzero(is_same_sector & (intruders["sector"] != NO_INDEX))

    ownship_columns = {name: ownships[name] for name in _COPIED_OWNSHIP_FEATURES}
    ownship_columns |= _compute_flight_features(ownships)
    target_features = _compute_target_features(ownships, waypoints)
    ownship_columns |= dict(zip(_TARGET_FEATURES, target_features.T, strict=True))
    return pa.Table.from_arrays(
        [
            *(ownships[name] for name in ("flight", "at_s", "sector")),
            *(_to_nullable_floats(ownship_columns[name]) for name in OWNSHIP_FEATURES),
            *_group_neighbours(neighbours, ownship_indices, np.arange(len(pairs)), len(ownships)),
            *_group_neighbours(neighbours, ownship_indices, same_sector_rows, len(ownships)),
        ],
        schema=STATE_SCHEMA,
    )


def _compute_flight_features(sightings: Records) -> dict[str, Floats]:
    """Return the columns of `_FLIGHT_FEATURES`."""
    return {
        **{name: sightings[name] for name in _COPIED_FLIGHT_FEATURES},
        "to_cleared_ft": sightings["cleared_ft"] - sightings["altitude_ft"],
        "to_planned_ft": sightings["planned_ft"] - sightings["altitude_ft"],
        **{
            f"since_{kind}_s": sightings["at_s"] - sightings[f"{kind}_cleared_s"]
            for kind in ACTION_HISTORY_KINDS
        },
        "in_sector_s": sightings["at_s"] - sightings["entered_s"],
    }


@kernel
def _compute_target_features(sightings: Records, waypoints: Floats) -> Floats:
    """Return the turn and distance to each of `_TARGETS`; NaN for waypoints if none remains."""
    features = np.full((len(sightings), len(_TARGET_FEATURES)), np.nan)
    for row in range(len(sightings)):
        sighting = sightings[row]
        features[row, 0], features[row, 1] = compute_turn_and_distance(
            sighting, sighting.exit_latitude_deg, sighting.exit_longitude_deg
        )
        last_point = sighting.end_point - 1
        for target in range(1, len(_TARGETS) if sighting.next_point <= last_point else 0):
            point = last_point if target == 1 else min(sighting.next_point + target - 2, last_point)
            features[row, 2 * target], features[row, 2 * target + 1] = compute_turn_and_distance(
                sighting, waypoints[point, 0], waypoints[point, 1]
            )
    return features


def _group_neighbours(
    neighbours: pa.Array, ownship_indices: Ints, rows: Ints, ownship_count: int
) -> list[pa.Array]:
    """Return each ownship's count of `neighbours[rows]`, and a list of up to `MAX_NEIGHBOURS`."""
    counts = np.bincount(ownship_indices[rows], minlength=ownship_count)
    ranks = np.arange(len(rows)) - (counts.cumsum() - counts)[ownship_indices[rows]]
    offsets = np.append(0, np.minimum(counts, MAX_NEIGHBOURS).cumsum())
    selected = neighbours.take(rows[ranks < MAX_NEIGHBOURS])
    lists = pa.ListArray.from_arrays(offsets, selected, type=_NEIGHBOUR_LIST_TYPE)
    return [counts.astype(np.int16), lists]


def _to_nullable_floats(values: Floats) -> pa.Array:
    """Convert `values` to float32, with NaN as null."""
    return pa.array(values.astype(np.float32), mask=np.isnan(values))
