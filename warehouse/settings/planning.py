"""How a day's trajectories are made free of conflicts."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from warehouse.settings.section import Section


class PlanningSettings(Section):
    """The `[planning]` section."""

    step_s: Literal[5, 10, 15, 30] = 10
    """The time step at which trajectories are predicted, compared and stored."""
    max_actions: int = Field(default=3, ge=1, le=10)
    """The maximum number of actions per flight. The release of a clearance counts as one."""
    margin_nm: float = Field(default=0, ge=0, le=10)
    """Added to the lateral minimum to define the conflicts that the search must resolve."""
    buffer_nm: float = Field(default=2, ge=0, le=10)
    """Further lateral separation that the search adds where it is cheap."""
    max_delay_min: float = Field(default=10, ge=0, le=60)
    """The maximum departure delay. With 0, all actions are airborne."""
    highest_level_ft: float = Field(default=41_000, ge=15_000, le=41_000)
    """No flight is cleared above this level, or above its type's ceiling."""
    mach_step: float = Field(default=0.02, ge=0.01, le=0.05)
    """A speed clearance changes the Mach number by one or two times this."""
    level_rate_fpm: PositiveFloat = 1000
    """A level is issued early enough to be reached at this vertical rate."""
    action_cost_s: NonNegativeFloat = 30
    """The cost of one action, in seconds of flight time."""
    fuel_cost_s_per_kg: NonNegativeFloat = 1.5
    """The cost of one kilogram of fuel, in seconds of flight time."""

    use_reactions: bool = True
    """Whether the learned controller's reactions are applied before the search."""
    check_reactions: bool = True
    """Whether a reaction is rejected if it does not improve its conflict, or causes a new loss."""

    track_tolerance_nm: PositiveFloat = 1
    """The lateral tolerance when the track of a flight with no plan is simplified to a route."""
    track_tolerance_ft: PositiveFloat = 1500
    """The vertical tolerance of that simplification."""

    replays: NonNegativeInt = 3
    """The number of times that the plan is replayed with errors."""
    timing_error_s: NonNegativeFloat = 60
    """The assumed standard deviation of each flight's start time in a replay."""
    speed_error: float = Field(default=0.01, ge=0, le=0.1)
    """The assumed relative standard deviation of each flight's airspeed in a replay."""
