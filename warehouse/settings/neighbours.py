"""The definitions of a neighbour and of a reaction in `features.reaction_states`."""

from pydantic import Field, NonNegativeFloat, PositiveFloat

from warehouse.settings.section import Section


class NeighboursSettings(Section):
    """The `[neighbours]` section."""

    affects_tables = True

    crossing_s: PositiveFloat = 1200
    """Maximum time until a neighbour's track crosses the flight's. From the paper."""
    closest_nm: PositiveFloat = 15
    """Maximum distance to a neighbour at the closest approach. From the paper."""
    closest_s: PositiveFloat = 1800
    """Maximum time until the closest approach to a neighbour. From the paper."""
    bin_count: int = Field(default=20, ge=1, le=100)
    """Number of equal-count bins of course changes, and of speed changes. From the paper."""
    statistics_s: float = Field(default=3600, gt=0, le=86_400)
    """Window before each quarter of an hour from which all flights' changes are binned."""
    parallel_deg: float = Field(default=5, ge=0, lt=90)
    """Tracks within this angle are parallel, and their crossing is the closest approach."""
    climb_s: NonNegativeFloat = 180
    """Assumed duration of a climb or descent with no logged level."""
    route_s: float = Field(default=900, ge=60, le=3600)
    """Horizon over which a flight and its neighbour are also compared along their routes."""
    coast_s: PositiveFloat = 60
    """Maximum time for which a flight is extrapolated from its last report."""
    resolutions_only: bool = True
    """Exclude routine clearances, the majority. If false, every action counts as a reaction."""
    resolution_nm: PositiveFloat = 8
    """An action is a resolution if the flight's route came this close to a neighbour's."""
    resolution_s: PositiveFloat = 480
    """Maximum time until the routes come within `resolution_nm`."""
    reaction_s: PositiveFloat = 250
    """A state with a neighbour has mode C1 if a resolution follows within this time."""
    response_s: PositiveFloat = 90
    """Time after an action at which its size is measured, as a change of course or speed."""
