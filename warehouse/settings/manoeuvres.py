"""The `manoeuvres` settings section."""

from pydantic import Field, PositiveFloat

from warehouse.settings.section import Section


class ManoeuvresSettings(Section):
    """Thresholds for detecting manoeuvres in tracks and comparing them with plans."""

    affects_tables = True

    level_rate_fpm: PositiveFloat = 300
    """A climb or descent lasts while it is at least this fast."""
    level_change_ft: PositiveFloat = 500
    """A smaller climb or descent is no manoeuvre."""
    course_rate_deg_per_min: PositiveFloat = 4
    """A turn lasts while it is at least this fast."""
    course_change_deg: PositiveFloat = 3
    """A smaller turn is no manoeuvre."""
    speed_rate_kt_per_min: PositiveFloat = 6
    """A change of ground speed lasts while it is at least this fast."""
    speed_change_kt: PositiveFloat = 8
    """A smaller change of ground speed is no manoeuvre, as wind can cause it."""
    onset_share: float = Field(default=0.15, gt=0, lt=1)
    """A manoeuvre starts at the last report within this share of its kind's smallest change."""
    waypoint_nm: PositiveFloat = 8
    """A turn is planned if it starts this near a point of the plan and ends on the next leg."""
    plan_notice_s: float = Field(default=180, ge=0)
    """A more recent revision is ignored, because it may record the clearance that caused a turn."""
    max_plan_offset_nm: PositiveFloat = 60
    """A visit that begins or ends further from its plan is not compared with it."""
