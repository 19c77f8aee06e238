"""Formats a predicted action as a command in radiotelephony phraseology."""

import math
from typing import Any

from warehouse.core.atmosphere import compute_isa_temperature_k, compute_sound_speed_kt
from warehouse.core.phraseology import (
    format_direct_instruction,
    format_heading_instruction,
    format_level_instruction,
    format_mach_change,
    format_speed_change,
)
from warehouse.core.units import MPS_PER_KT

MIN_MACH_ALTITUDE_FT = 25_000
SPEED_STEP_KT, MACH_STEP, HEADING_STEP_DEG = 10, 0.01, 5


def format_command(entry: Any, prediction: Any, direct_waypoint: str = "") -> str:
    """Return the command for `prediction`, a row of predicted actions for the visit `entry`.

    Each class gives an instruction's direction, and each size its magnitude, of at least one step.
    A turn is formatted as a direct to `direct_waypoint`, if that is not empty.
    """
    instructions = [_format_level(entry.entry_altitude_ft, prediction)]
    if prediction.course_action:
        instructions.append(
            format_direct_instruction(direct_waypoint)
            if direct_waypoint
            else _format_heading(entry.entry_track_deg, prediction)
        )
    if prediction.speed_action:
        instructions.append(_format_speed(entry.entry_altitude_ft, prediction))
    # Headings and speeds are derived from track and ground speed, with no wind correction.
    return ", ".join(instructions) + (" (approximate)" if len(instructions) > 1 else "")


def _round_to_step(change: float, direction: int, step: float) -> float:
    """Round `change` to a non-zero multiple of `step` with the sign of `direction`."""
    return direction * step * max(round(change * direction / step), 1)


def _format_level(altitude_ft: float, prediction: Any) -> str:
    direction, altitude_kft = prediction.vertical_action, altitude_ft / 1000
    if not direction:
        return format_level_instruction(1000 * round(altitude_kft), direction)
    exit_kft = round(altitude_kft + prediction.vertical_rate_fpm * prediction.duration_s / 60_000)
    # A level within 200 ft of `altitude_ft` is the current level, given the altitude jitter.
    if direction > 0:
        level_kft = max(exit_kft, math.floor(altitude_kft + 0.2) + 1)
    else:
        level_kft = max(min(exit_kft, math.ceil(altitude_kft - 0.2) - 1), 1)
    return format_level_instruction(1000 * level_kft, direction)


def _format_heading(track_deg: float, prediction: Any) -> str:
    direction = prediction.course_action
    turn_deg = direction * max(direction * prediction.course_change_deg, HEADING_STEP_DEG)
    heading_deg = round((track_deg + turn_deg) / HEADING_STEP_DEG) * HEADING_STEP_DEG % 360
    return format_heading_instruction(heading_deg, direction)


def _format_speed(altitude_ft: float, prediction: Any) -> str:
    direction = prediction.speed_action
    change_kt = prediction.speed_rate_mps2 * prediction.duration_s / MPS_PER_KT
    if altitude_ft >= MIN_MACH_ALTITUDE_FT:
        mach_change = change_kt / compute_sound_speed_kt(
            compute_isa_temperature_k(float(altitude_ft))
        )
        return format_mach_change(_round_to_step(mach_change, direction, MACH_STEP))
    return format_speed_change(_round_to_step(change_kt, direction, SPEED_STEP_KT))
