"""The paper's neighbour test: straight-line approaches under the ownship's uncertain evolutions.

An evolution is one combination of a course deviation and a speed deviation of the ownship. The
intruder keeps its course and speed. Angles and crossing points need two dimensions, so a pair is
projected on a local plane.
"""

import math
from typing import NamedTuple

from warehouse.core.aircraft.performance import Record
from warehouse.core.jit import Floats, kernel
from warehouse.core.local_plane import compute_offset_nm
from warehouse.core.separation import (
    Vector,
    find_closest_approach,
    find_lateral_interval,
    find_vertical_loss,
)
from warehouse.core.units import S_PER_HOUR
from warehouse.features.reactions.routes import compute_half_convergence_deg
from warehouse.features.reactions.rules import NeighbourRules
from warehouse.features.reactions.vertical_profiles import (
    compute_profile_altitude_ft,
    find_profile_loss,
    predict_profile,
)


class PlanarPair(NamedTuple):
    """A pair of flights on a plane. Vectors are east, north and a zero third component."""

    offset_nm: Vector
    """The position of the intruder relative to the ownship."""
    ownship_direction: Vector
    ownship_speed_nm_s: float
    intruder_direction: Vector
    intruder_speed_nm_s: float


class EvolutionApproach(NamedTuple):
    """The approach under the worst evolution. Angles are relative to that evolution's track.

    The field names are columns of `features.reaction_states`.
    """

    lateral_nm: float
    """The closest approach; infinite if the intruder is not a neighbour."""
    vertical_ft: float
    """The intruder's height above the ownship at the closest approach."""
    closest_s: float
    crossing_nm: float
    """The distance between the flights when the first one reaches the crossing point."""
    crossing_s: float
    crossing_sin: float
    crossing_cos: float
    bearing_sin: float
    bearing_cos: float
    aspect_sin: float
    """With `aspect_cos`, the bearing of the ownship relative to the intruder's track."""
    aspect_cos: float
    distance_nm: float


@kernel
def project_pair(ownship: Record, intruder: Record) -> PlanarPair:
    """Project two sightings on the plane midway between them, correcting tracks for convergence."""
    east_nm, north_nm = compute_offset_nm(
        ownship.latitude_deg, ownship.longitude_deg, intruder.latitude_deg, intruder.longitude_deg
    )
    convergence_deg = compute_half_convergence_deg(ownship, intruder.longitude_deg)
    ownship_track_rad = math.radians(ownship.track_deg + convergence_deg)
    intruder_track_rad = math.radians(intruder.track_deg - convergence_deg)
    return PlanarPair(
        (east_nm, north_nm, 0.0),
        (math.sin(ownship_track_rad), math.cos(ownship_track_rad), 0.0),
        ownship.groundspeed_kt / S_PER_HOUR,
        (math.sin(intruder_track_rad), math.cos(intruder_track_rad), 0.0),
        intruder.groundspeed_kt / S_PER_HOUR,
    )


@kernel
def compute_steady_approach_nm(pair: PlanarPair, horizon_s: float) -> float:
    """Return the closest approach within `horizon_s` if neither course nor speed changes."""
    velocity_nm_s = _compute_relative_velocity(
        pair, pair.ownship_direction, pair.ownship_speed_nm_s
    )
    return find_closest_approach(pair.offset_nm, velocity_nm_s, (0.0, horizon_s))[1]


@kernel
def find_worst_approach(
    ownship: Record,
    intruder: Record,
    pair: PlanarPair,
    rotations: Floats,
    speed_changes_kt: Floats,
    rules: NeighbourRules,
) -> EvolutionApproach:
    """Return the approach under the evolution that satisfies `rules` and passes closest.

    Each row of `rotations` is the sine and cosine of a course deviation.
    """
    offset_nm, intruder_direction = pair.offset_nm, pair.intruder_direction
    lateral_nm, direction, velocity_nm_s, closest_s, crossing_s = _search_evolutions(
        pair, ownship.groundspeed_kt, rotations, speed_changes_kt, rules
    )
    ownship_profile = predict_profile(ownship, rules)
    intruder_profile = predict_profile(intruder, rules)
    if lateral_nm <= rules.closest_nm:
        start_s, end_s = find_lateral_interval(offset_nm, velocity_nm_s, rules.closest_nm)
        future_loss_s = find_profile_loss(
            ownship_profile, intruder_profile, (max(start_s, 0.0), end_s), rules.minima
        )
        current_loss_s = find_vertical_loss(
            ownship.altitude_ft, 0.0, intruder.altitude_ft, 0.0, (0.0, 1.0), rules.minima
        )
        if not (future_loss_s[0] < future_loss_s[1] or current_loss_s[0] < current_loss_s[1]):
            lateral_nm = math.inf

    distance_nm = max(math.sqrt(_compute_planar_dot(offset_nm, offset_nm)), 1e-9)
    crossing_east_nm = offset_nm[0] + velocity_nm_s[0] * crossing_s
    crossing_north_nm = offset_nm[1] + velocity_nm_s[1] * crossing_s
    return EvolutionApproach(
        lateral_nm=lateral_nm,
        vertical_ft=compute_profile_altitude_ft(intruder_profile, closest_s)
        - compute_profile_altitude_ft(ownship_profile, closest_s),
        closest_s=closest_s,
        crossing_nm=math.sqrt(crossing_east_nm**2 + crossing_north_nm**2),
        crossing_s=crossing_s,
        crossing_sin=_compute_planar_cross(intruder_direction, direction),
        crossing_cos=_compute_planar_dot(intruder_direction, direction),
        bearing_sin=_compute_planar_cross(offset_nm, direction) / distance_nm,
        bearing_cos=_compute_planar_dot(offset_nm, direction) / distance_nm,
        aspect_sin=_compute_planar_cross(intruder_direction, offset_nm) / distance_nm,
        aspect_cos=-_compute_planar_dot(offset_nm, intruder_direction) / distance_nm,
        distance_nm=distance_nm,
    )


@kernel
def _search_evolutions(
    pair: PlanarPair,
    groundspeed_kt: float,
    rotations: Floats,
    speed_changes_kt: Floats,
    rules: NeighbourRules,
) -> tuple[float, Vector, Vector, float, float]:
    """Find the evolution with the closest approach among those within the time limits of `rules`.

    Returns that distance (infinite if there is none), the ownship's direction, the relative
    velocity, and the times of the closest approach and of the crossing.
    """
    offset_nm, intruder_direction = pair.offset_nm, pair.intruder_direction
    unit_east, unit_north, _ = pair.ownship_direction
    max_parallel_sin = math.sin(math.radians(rules.parallel_deg))
    min_lateral_nm, worst_evolution = math.inf, (pair.ownship_direction, (0.0, 0.0, 0.0), 0.0, 0.0)
    for row in range(len(rotations)):
        turn_sin, turn_cos = rotations[row, 0], rotations[row, 1]
        direction = (
            unit_east * turn_cos + unit_north * turn_sin,
            unit_north * turn_cos - unit_east * turn_sin,
            0.0,
        )
        crossing_sin = _compute_planar_cross(intruder_direction, direction)
        # The signed distances of the two flights to the point at which their tracks cross.
        ownship_nm = _compute_planar_cross(intruder_direction, offset_nm) / crossing_sin
        intruder_nm = _compute_planar_cross(direction, offset_nm) / crossing_sin
        is_parallel = abs(crossing_sin) <= max_parallel_sin
        if not (is_parallel or (ownship_nm >= 0 and intruder_nm >= 0)):
            continue
        for speed_change_kt in speed_changes_kt:
            speed_nm_s = (groundspeed_kt + speed_change_kt) / S_PER_HOUR
            velocity_nm_s = _compute_relative_velocity(pair, direction, speed_nm_s)
            closest_s, lateral_nm = find_closest_approach(offset_nm, velocity_nm_s, (0.0, math.inf))
            if lateral_nm < min_lateral_nm and 0 < closest_s <= rules.closest_s:
                crossing_s = (
                    closest_s
                    if is_parallel
                    else min(ownship_nm / speed_nm_s, intruder_nm / pair.intruder_speed_nm_s)
                )
                if crossing_s <= rules.crossing_s:
                    min_lateral_nm = lateral_nm
                    worst_evolution = (direction, velocity_nm_s, closest_s, crossing_s)
    return (min_lateral_nm, *worst_evolution)


@kernel
def _compute_relative_velocity(pair: PlanarPair, direction: Vector, speed_nm_s: float) -> Vector:
    """Return the intruder's velocity relative to an ownship with `direction` and `speed_nm_s`."""
    return (
        pair.intruder_direction[0] * pair.intruder_speed_nm_s - direction[0] * speed_nm_s,
        pair.intruder_direction[1] * pair.intruder_speed_nm_s - direction[1] * speed_nm_s,
        0.0,
    )


@kernel
def _compute_planar_dot(left: Vector, right: Vector) -> float:
    return left[0] * right[0] + left[1] * right[1]


@kernel
def _compute_planar_cross(left: Vector, right: Vector) -> float:
    return left[0] * right[1] - left[1] * right[0]
