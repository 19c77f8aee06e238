"""The candidate clearances for one flight in one conflict."""

import math

from ml.planning.day_plan import DayPlan
from warehouse.core.candidates import (
    CandidateLimits,
    CandidateTiming,
    generate_candidates,
    list_candidate_clearances,
)
from warehouse.core.clearances import Clearance, ClearanceKind
from warehouse.core.geodesy import compute_course_and_distance, wrap_angle_deg
from warehouse.core.prediction.state import LATITUDE, LONGITUDE, TRACK
from warehouse.core.trajectories import Trajectory

RELEASE_DELAY_S = 60.0
MIN_TURN_DEG, MAX_TURN_DEG = 2.0, 40.0
"""A direct with a smaller turn has no effect, and one with a larger turn is not a shortcut."""


def generate_clearances(
    plan: DayPlan, trajectory: Trajectory, timing: CandidateTiming, choice_offset: int = 0
) -> list[Clearance]:
    """Return the levels of the flight's parity, Mach numbers and directs that fit `timing`.

    The steps of `timing` count from the first step of `trajectory`. A positive `choice_offset`
    selects more distant levels and waypoints.
    """
    timing = timing._replace(start_step=min(timing.start_step, len(trajectory.path) - 1))
    if timing.earliest_step >= timing.start_step:
        return []
    settings, trajectories, flight_index = plan.settings, plan.trajectories, trajectory.flight
    limits = CandidateLimits(
        step_s=plan.step_s,
        uses_paper_rules=False,
        floor_ft=plan.minima.floor_ft,
        # A level just above the floor would hide a conflict rather than resolve it.
        min_level_ft=plan.minima.floor_ft + 1000,
        max_level_ft=float(settings.highest_level_ft),
        min_mach=0.0,
        max_mach=1.0,
        mach_step=float(settings.mach_step),
        level_rate_fpm=float(settings.level_rate_fpm),
        release_after_steps=math.ceil(RELEASE_DELAY_S / plan.step_s),
        choice_offset=choice_offset,
    )
    state = trajectories.states[flight_index]
    state_at_issue = trajectories.predict_alternative(
        flight_index,
        trajectory.clearances,
        delay_s=trajectory.delay_s,
        step_count=timing.earliest_step + 1,
    ).final_state
    next_point = int(state_at_issue["next_point"])
    waypoint_indices = (next_point, next_point, int(state["end_point"]) - 1)
    aircraft = trajectories.scene.aircraft[state["aircraft"]]
    candidates = generate_candidates(trajectory.path, aircraft, waypoint_indices, timing, limits)
    return [
        clearance
        for clearance in list_candidate_clearances(flight_index, candidates)
        if clearance.kind != ClearanceKind.DIRECT
        or MIN_TURN_DEG < abs(compute_turn_deg(plan, trajectory, clearance)) < MAX_TURN_DEG
    ]


def compute_turn_deg(plan: DayPlan, trajectory: Trajectory, direct: Clearance) -> float:
    """Return the change of track that the clearance `direct` requires, positive to the right."""
    sample = trajectory.path[int(direct.issue_step)]
    waypoint = plan.trajectories.scene.waypoints[int(direct.value)]
    course_deg, _ = compute_course_and_distance(
        sample[LATITUDE], sample[LONGITUDE], waypoint["latitude_deg"], waypoint["longitude_deg"]
    )
    return wrap_angle_deg(course_deg - sample[TRACK])
