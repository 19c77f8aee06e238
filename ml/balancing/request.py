"""The options of one `sectorwise balance` run. The field names are keys of its stored `data`."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from warehouse.errors import SectorwiseError

EARLIEST_AT = datetime(1900, 1, 1)
LATEST_AT = datetime(2200, 1, 1)


@dataclass(frozen=True)
class BalancingPeriod:
    """A half-open time interval in UTC, unbounded by default."""

    starts_at: datetime = EARLIEST_AT
    ends_at: datetime = LATEST_AT

    @classmethod
    def from_bounds(cls, starts_at: datetime | None, ends_at: datetime | None) -> BalancingPeriod:
        """Return the validated period from `starts_at` to `ends_at`, where None is unbounded."""
        period = cls(starts_at or EARLIEST_AT, ends_at or LATEST_AT)
        if not EARLIEST_AT <= period.starts_at < period.ends_at <= LATEST_AT:
            raise SectorwiseError("A period must start before it ends, between 1900 and 2200.")
        return period


@dataclass(frozen=True)
class CapacityCut:
    """A what-if that lowers by `cut_pct` the capacities of the sectors that match `pattern`."""

    pattern: str
    cut_pct: float
    period: BalancingPeriod = field(default_factory=BalancingPeriod)

    @classmethod
    def from_text(cls, text: str, period: BalancingPeriod) -> CapacityCut:
        """Parse `text` as `SECTOR=PERCENT`, or as a percentage alone for every sector."""
        match = re.fullmatch(r"(?:(.+)=)?(\d+(?:\.\d+)?)%?", text.strip())
        if not match or float(match[2]) > 100:
            raise SectorwiseError(
                f"The cut {text!r} is not SECTOR=PERCENT with a percentage from 0 to 100."
            )
        return cls(match[1] or "*", float(match[2]), period)

    def __str__(self) -> str:
        start_text = f" from {self.period.starts_at}" if self.period.starts_at > EARLIEST_AT else ""
        end_text = f" to {self.period.ends_at}" if self.period.ends_at < LATEST_AT else ""
        return f"{self.pattern} cut by {self.cut_pct:g}%{start_text}{end_text}"


@dataclass(frozen=True)
class BalancingRequest:
    """Which demand to balance, under which capacities and previously issued slots."""

    scenario: str | None = None
    """The capacity scenario. By default the only one, or else the one named `default`."""
    period: BalancingPeriod = field(default_factory=BalancingPeriod)
    present_at: datetime | None = None
    """Flights that depart before this time plus `notice_min` keep their slots."""
    cuts: tuple[CapacityCut, ...] = ()
    slots_run_id: int | None = None
    """The run whose slots count as issued. By default, each flight's latest slot does."""
    newest_run_id: int | None = None
    """Slots of later runs are ignored, so that several methods can solve the same case."""
    allows_overload: bool = False
    """Whether to store the least overloaded schedule if no valid one is found."""

    def __post_init__(self) -> None:
        if self.present_at and not EARLIEST_AT <= self.present_at < self.period.ends_at:
            raise SectorwiseError("The present time must be before the end of the period.")

    @property
    def cuts_label(self) -> str | None:
        """The value of `results.schedules.cuts`, which identifies a what-if; None without cuts."""
        return "; ".join(map(str, self.cuts)) or None
