"""The `tracks` settings section."""

from pydantic import Field, NonNegativeFloat, PositiveFloat

from warehouse.settings.section import Section


class TracksSettings(Section):
    """Thresholds for the tracker, for splitting and merging flights, and for resampling."""

    affects_tables = True

    max_position_age_s: PositiveFloat = 15
    """A report whose position is older than this is stale."""
    min_airborne_kt: NonNegativeFloat = 30
    """Slower than this is on the ground regardless of the on_ground flag, unless it is a hover."""
    max_ground_kt: PositiveFloat = 220
    """Faster than this is airborne, regardless of the on_ground flag."""
    max_taxi_kt: PositiveFloat = 70
    """A run next to ground reports that stays at their altitude and below this speed is a taxi."""
    max_runway_roll_s: PositiveFloat = 90
    """An on_ground flag is false once the aircraft has exceeded `max_taxi_kt` for this long."""
    min_landing_descent_ft: PositiveFloat = 300
    """An aircraft that slows in flight without first descending this far is hovering."""
    max_hover_s: NonNegativeFloat = 600
    """A longer hover is a landing."""
    low_ft: float = 10_000
    """At or above this altitude a gap is no turnaround, and low speed alone is not ground."""
    max_field_elevation_ft: float = 15_000
    """Above this altitude, only a flagged report at taxi speed is on the ground."""
    cruise_floor_ft: float = 25_000
    """The altitude from which `min_cruise_kt` applies and a long gap can be dead-reckoned."""
    min_cruise_kt: NonNegativeFloat = 120
    """Slower positions above `cruise_floor_ft` are spoofed, if the aircraft is fast elsewhere."""
    max_speed_kt: PositiveFloat = 800
    """A step faster than this, by more than `position_slack_nm`, is a jump."""
    position_slack_nm: NonNegativeFloat = 1.5
    """Positions lag their timestamps by up to about 10 s of flight."""
    max_prediction_s: PositiveFloat = 60
    """A report this soon after another must also agree with the aircraft's velocity."""
    max_clock_offset_s: NonNegativeFloat = 120
    """A report of where the aircraft was up to this long ago is from a feed with a late clock."""
    min_shared_address_s: PositiveFloat = 120
    """A second, concurrent track of one address must last this long to be another aircraft."""
    min_jitter_nm: PositiveFloat = 0.1
    """Positions are smoothed where their cross-track noise exceeds this."""
    max_vertical_rate_fpm: PositiveFloat = 10_000
    """A step steeper than this, by more than `altitude_slack_ft`, is a jump."""
    altitude_slack_ft: NonNegativeFloat = 200
    """Altitude noise tolerated in addition to a vertical rate."""
    max_reversal_fpm: PositiveFloat = 1500
    """Reports that leave the expected altitude and return, both faster than this, are a spike."""
    max_spike_points: int = Field(default=3, ge=0, le=20)
    """A run of at most this many reports that begins or ends with a jump is a spike."""
    max_gap_s: float = Field(default=600, gt=0, le=1800)
    """Nothing is interpolated between reports further apart than this."""
    dense_gap_s: PositiveFloat = 120
    """A longer segment is marked as interpolated, and a flight can end in it."""
    turnaround_gap_s: PositiveFloat = 600
    """A longer gap that begins and ends under `low_ft` separates two flights."""
    split_gap_s: float = Field(default=1800, gt=0, le=43_200)
    """A longer gap separates two flights, unless dead reckoning or a flight_id joins them."""
    max_flight_gap_s: PositiveFloat = 43_200
    """A longer gap always separates two flights."""
    dead_reckoning_speed_share: NonNegativeFloat = 0.2
    """The largest relative error of the speed across a gap in cruise that a flight continues."""
    dead_reckoning_course_deg: NonNegativeFloat = 30
    """The largest angle between a flight's track and the course across a gap that it continues."""
    duplicate_offset_nm: NonNegativeFloat = 0.2
    """Two identities are one aircraft if their paths stay this near. 0 disables merging."""
    duplicate_min_share: float = Field(default=0.8, gt=0, le=1)
    """The share of their common time for which two identities must coincide to be merged."""
    duplicate_lag_s: NonNegativeFloat = 15
    """The largest time lag between two identities of one aircraft, unless callsigns differ."""
    level_snap_ft: float = Field(default=100, ge=0, lt=500)
    """Level flight this near a whole thousand feet (500 ft for visits) is snapped to it."""
    level_rate_fpm: PositiveFloat = 200
    """A flight that reports a smaller vertical rate, or none, is level."""
    resample_step_s: int = Field(default=30, ge=1, le=3600)
    """The time step of `marts.resampled_points`."""
