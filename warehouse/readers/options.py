"""The options of one `load` command."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple, Self

from warehouse.errors import SectorwiseError

Provenance = Literal["recorded", "inferred", "assumed", "simulated"]
PlanVersion = Literal["filed", "regulated", "flown"]
DemandMode = Literal["add", "replace"]


class BoundingBox(NamedTuple):
    """A box in degrees, edges included. It crosses the date line if `west_deg` > `east_deg`."""

    west_deg: float
    south_deg: float
    east_deg: float
    north_deg: float

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Parse `WEST,SOUTH,EAST,NORTH`."""
        try:
            west_deg, south_deg, east_deg, north_deg = map(float, text.split(","))
        except ValueError:
            west_deg = south_deg = east_deg = north_deg = math.nan
        if not (
            -90 <= south_deg < north_deg <= 90
            and abs(west_deg) <= 180
            and abs(east_deg) <= 180
            and west_deg != east_deg
        ):
            raise SectorwiseError(
                f"--bbox {text} is not WEST,SOUTH,EAST,NORTH in degrees, as in 5.9,45.8,10.5,47.8."
            )
        return cls(west_deg, south_deg, east_deg, north_deg)

    def contains_points(self, latitudes_deg: Any, longitudes_deg: Any) -> Any:
        """Return the mask of the positions, given as arrays, that lie in the box."""
        is_east, is_west = longitudes_deg >= self.west_deg, longitudes_deg <= self.east_deg
        is_between = is_east & is_west if self.west_deg < self.east_deg else is_east | is_west
        return is_between & (latitudes_deg >= self.south_deg) & (latitudes_deg <= self.north_deg)

    def to_sql(self) -> str:
        """Return `contains_points` as a condition on `latitude_deg` and `longitude_deg`."""
        operator = "and" if self.west_deg < self.east_deg else "or"
        return (
            f"latitude_deg between {self.south_deg} and {self.north_deg} and "
            f"(longitude_deg >= {self.west_deg} {operator} longitude_deg <= {self.east_deg})"
        )


@dataclass(frozen=True)
class TrackFilter:
    """The region and the half-open UTC period whose track points are loaded."""

    bounding_box: BoundingBox | None = None
    starts_at: datetime | None = None
    ends_at: datetime | None = None

    def __post_init__(self) -> None:
        if self.starts_at and self.ends_at and self.ends_at <= self.starts_at:
            raise SectorwiseError("--to must be later than --from.")

    def to_sql(self) -> str:
        """Return the filter as a condition on the columns of `raw.track_points`."""
        conditions = ["true"]
        if self.bounding_box:
            conditions.append(self.bounding_box.to_sql())
        if self.starts_at:
            conditions.append(f"recorded_at >= timestamp '{self.starts_at}'")
        if self.ends_at:
            conditions.append(f"recorded_at < timestamp '{self.ends_at}'")
        return " and ".join(conditions)


@dataclass(frozen=True)
class LoadOptions:
    """What a command says about its files beyond their paths. See `load_files`."""

    kind: str
    provenance: Provenance = "recorded"
    scenario: str | None = None
    plan_version: PlanVersion | None = None
    demand_mode: DemandMode | None = None
    track_filter: TrackFilter | None = None
    prefers_heatmaps: bool = False

    def __post_init__(self) -> None:
        for option, value, kind in (
            ("--scenario", self.scenario, "capacities"),
            ("--plan-version", self.plan_version, "plans"),
            ("--demand-mode", self.demand_mode, "demand"),
            ("--bbox, --from or --to", self.track_filter, "tracks"),
            ("--heatmaps", self.prefers_heatmaps or None, "tracks"),
        ):
            if value is not None and self.kind != kind:
                raise SectorwiseError(f"{option} applies to {kind} only, not to {self.kind}.")
