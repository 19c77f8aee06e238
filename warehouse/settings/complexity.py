"""The `[complexity]` settings section."""

from pydantic import Field

from warehouse.settings.section import Section


class ComplexitySettings(Section):
    """The calibration of hotspots' raw metrics to a complexity from 0 to 100."""

    busy_from_hour: int = Field(default=8, ge=0, le=23)
    """The reference is the snapshots from this hour (UTC) until `busy_to_hour`."""
    busy_to_hour: int = Field(default=20, ge=0, le=24)
    """See `busy_from_hour`. It may be the earlier of the two."""
    min_snapshots: int = Field(default=300, ge=2)
    """A sector with fewer falls back to its unit's calibration, and a unit to all sectors'."""
    max_snapshots: int = Field(default=1_000_000, ge=1000)
    """Training samples a longer history down to this many snapshots; `predict` scores the rest."""
