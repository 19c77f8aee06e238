"""Formatting of clearances in radiotelephony phraseology."""

from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.core.geodesy import wrap_angle_deg
from warehouse.core.jit import Floats
from warehouse.core.prediction.state import ALTITUDE, MACH, TRACK, VERTICAL_RATE

AT_LEVEL_TOLERANCE_FT = 200


def format_clearance(
    clearance: Clearance, sample: Floats, level_change_ft: float = 0.0, waypoint_name: str = ""
) -> str:
    """Format the instruction that issues `clearance` to a flight whose state is `sample`.

    `level_change_ft` is the cleared level minus the level that the flight would have reached
    without the clearance; if it opposes a climb or descent in progress, the instruction is STOP.
    `waypoint_name` is the target of a direct.
    """
    if clearance.kind == ClearanceKind.DIRECT:
        return format_direct_instruction(waypoint_name)
    if clearance.kind == ClearanceKind.HEADING:
        turn_deg = wrap_angle_deg(clearance.value - sample[TRACK])
        return format_heading_instruction(clearance.value, turn_deg)
    if clearance.kind == ClearanceKind.SPEED:
        verb = _select_speed_verb(clearance.value - sample[MACH])
        return f"{verb} SPEED TO MACH {clearance.value:.2f}"
    offset_ft = clearance.value - sample[ALTITUDE]
    if abs(offset_ft) <= AT_LEVEL_TOLERANCE_FT:
        return format_level_instruction(clearance.value, 0)
    if offset_ft * sample[VERTICAL_RATE] > 0 > offset_ft * level_change_ft:
        phase = "CLIMB" if offset_ft > 0 else "DESCENT"
        return f"STOP {phase} AT {_format_flight_level(clearance.value)}"
    return format_level_instruction(clearance.value, offset_ft)


def format_release(clearance: Clearance, path: Floats) -> str:
    """Format the instruction that ends `clearance`. `path` starts at its release step."""
    if clearance.kind == ClearanceKind.SPEED:
        return "RESUME NORMAL SPEED"
    if clearance.kind == ClearanceKind.HEADING:
        return "RESUME OWN NAVIGATION"
    altitudes_ft, rates_fpm = path[:, ALTITUDE], path[1:, VERTICAL_RATE]
    if not len(rates_fpm) or not rates_fpm[0]:
        return format_level_instruction(altitudes_ft[0], 0)
    (end_steps,) = (~(rates_fpm * rates_fpm[0] > 0)).nonzero()
    if not len(end_steps) or rates_fpm[end_steps[0]] != 0:
        return f"{'CLIMB' if rates_fpm[0] > 0 else 'DESCEND'} AS PLANNED"
    return format_level_instruction(altitudes_ft[end_steps[0] + 1], rates_fpm[0])


def format_level_instruction(level_ft: float, direction: float) -> str:
    """Format a climb to `level_ft` (`direction` > 0), a descent (< 0) or MAINTAIN (0)."""
    verb = "MAINTAIN" if direction == 0 else "CLIMB TO" if direction > 0 else "DESCEND TO"
    return f"{verb} {_format_flight_level(level_ft)}"


def format_heading_instruction(heading_deg: float, direction: float) -> str:
    """Format a right (`direction` > 0) or left turn to `heading_deg`. North is 360."""
    side = "RIGHT" if direction > 0 else "LEFT"
    return f"TURN {side} HEADING {round(heading_deg) % 360 or 360:03d}"


def format_direct_instruction(waypoint_name: str) -> str:
    """Format a direct to `waypoint_name`."""
    return f"PROCEED DIRECT {waypoint_name}"


def format_mach_change(mach_change: float) -> str:
    """Format a speed instruction for the signed `mach_change`."""
    return f"{_select_speed_verb(mach_change)} SPEED BY MACH {abs(mach_change):.2f}"


def format_speed_change(speed_change_kt: float) -> str:
    """Format a speed instruction for the signed `speed_change_kt`."""
    return f"{_select_speed_verb(speed_change_kt)} SPEED BY {abs(speed_change_kt):.0f} KNOTS"


def format_position(latitude_deg: float, longitude_deg: float) -> str:
    """Format an unnamed waypoint in flight plan degrees and minutes, such as 4730N00815E."""
    latitude, longitude = (
        divmod(round(abs(angle_deg) * 60), 60) for angle_deg in (latitude_deg, longitude_deg)
    )
    return (
        f"{latitude[0]:02d}{latitude[1]:02d}{'N' if latitude_deg >= 0 else 'S'}"
        f"{longitude[0]:03d}{longitude[1]:02d}{'E' if longitude_deg >= 0 else 'W'}"
    )


def _select_speed_verb(speed_change: float) -> str:
    return "INCREASE" if speed_change > 0 else "REDUCE"


def _format_flight_level(altitude_ft: float) -> str:
    return f"FLIGHT LEVEL {10 * round(altitude_ft / 1000):03d}"
