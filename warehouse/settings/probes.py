"""The definition of a potential conflict, and thresholds for the features of its traffic."""

from pydantic import Field, NonNegativeFloat, PositiveFloat

from warehouse.settings.section import Section


class ProbesSettings(Section):
    """The `[probes]` section."""

    affects_tables = True

    conflict_nm: PositiveFloat = 7.9
    """A pair predicted to pass closer than this, within the vertical minimum, is in conflict."""
    horizon_s: float = Field(default=900, ge=60, le=3600)
    """Prediction horizon from the time at which the second aircraft enters a sector."""
    step_s: float = Field(default=30, ge=5, le=60)
    """Sampling interval of predicted paths, which are linear between samples."""
    min_lead_s: NonNegativeFloat = 60
    """Minimum time to the closest approach. Earlier ones leave no time to act and are omitted."""
    speed_difference_kt: PositiveFloat = 50
    """Threshold above which two ground speeds count as different. From the paper."""
    level_change_ft: PositiveFloat = 500
    """Minimum altitude range of a flight that counts as changing level."""
    delayed_above_s: NonNegativeFloat = 60
    """Departure delay, relative to the filed time, above which a flight counts as delayed."""
