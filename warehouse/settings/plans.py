"""The `plans` settings section."""

from pydantic import Field, NonNegativeFloat, PositiveFloat

from warehouse.settings.section import Section


class PlansSettings(Section):
    """Thresholds for cleaning plans, and for matching plans and clearances to flights."""

    affects_tables = True

    max_altitude_ft: PositiveFloat = 55_000
    """A higher point of a profile is dropped as a data error."""
    time_slack_s: NonNegativeFloat = 15
    """Added to a leg's duration before the speed and vertical rate checks."""
    max_standstill_s: PositiveFloat = 600
    """A longer leg that is slower than `tracks.min_airborne_kt` is dropped."""
    max_leg_nm: float = Field(default=20, ge=1)
    """A longer leg is subdivided along the great circle before sector crossings are computed."""
    match_detour_nm: PositiveFloat = 60
    """A plan prefers a track that starts within this detour of one of its legs."""
    same_start_nm: PositiveFloat = 10
    """Two versions whose first points are this near can be compared for a delay."""
    match_margin_min: float = Field(default=120, ge=0, le=720)
    """The maximum time between a track and the plan that it is matched to."""
    clearance_margin_min: float = Field(default=60, ge=0, le=720)
    """The maximum time between a clearance and the flight that it is matched to."""
