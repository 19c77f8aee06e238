"""The `quality` settings section."""

from pydantic import Field, NonNegativeFloat

from warehouse.settings.section import Section


class QualitySettings(Section):
    """Thresholds for measuring the quality of tracks, and for reporting what they can answer."""

    affects_tables = True

    cell_deg: float = Field(default=1, ge=0.1, le=90)
    """The size in latitude and longitude of an area in `marts.data_quality`."""
    precise_lateral_nm: NonNegativeFloat = 0.5
    """The greatest lateral uncertainty of a segment that is precise enough to judge separation."""
    precise_vertical_ft: NonNegativeFloat = 200
    """The greatest vertical uncertainty of such a segment."""
    sufficient_share: float = Field(default=0.9, ge=0, le=1)
    """A day supports an analysis if at least this share of its flight time is fit for it."""
    partial_share: float = Field(default=0.5, ge=0, le=1)
    """From this share up to `sufficient_share`, a day supports the analysis partly."""
