"""The `[hotspots]` settings section."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from warehouse.settings.section import Section


class HotspotsSettings(Section):
    """The thresholds that define a hotspot, and the constants of its raw metrics."""

    affects_tables = True

    neighbour_nm: float = Field(default=15, ge=1, le=100)
    """Aircraft are neighbours within this distance and `neighbour_ft`."""
    neighbour_ft: NonNegativeFloat = 1000
    """See `neighbour_nm`."""
    min_flights: int = Field(default=3, ge=2)
    """A chain of this many neighbours is a cluster."""
    min_snapshots: PositiveInt = 2
    """A cluster that lasts this many snapshots, `tracks.resample_step_s` apart, is a hotspot."""
    mtca_nm: PositiveFloat = 5.5
    """A pair predicted to come this close within `mtca_s` raises a medium-term conflict alert."""
    mtca_s: PositiveFloat = 150
    """See `mtca_nm`."""
    ltca_nm: PositiveFloat = 7.9
    """Any other pair predicted to come this close within `ltca_s` raises a long-term one."""
    ltca_s: PositiveFloat = 900
    """See `ltca_nm`."""
    rate_held_s: NonNegativeFloat = 150
    """Alerts extrapolate a climb or descent for this long."""
    weight_norm: float = Field(default=10, ge=1, le=100)
    """The exponent of the norm that combines a conflict's distance and time weights."""
    weight_cap: float = Field(default=10, ge=1, le=1000)
    """The maximum weight of one conflict."""
    min_area_nm2: PositiveFloat = 25
    """The minimum area of a hotspot, because the hull of aircraft in trail has none."""
    edge_mean: PositiveFloat = 0.92
    """The distance from a sector's centre, in radii, at which half of all points are outside."""
    edge_spread: PositiveFloat = 0.14
    """The standard deviation of that distance."""
    top_ft: PositiveFloat = 46_000
    """A higher sector ceiling is capped at this altitude in the vertical edge weight."""
    evolving_fpm: PositiveFloat = 300
    """This vertical rate, held for `evolving_s`, is a climb or descent."""
    evolving_s: NonNegativeFloat = 60
    """See `evolving_fpm`."""
