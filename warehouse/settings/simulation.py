"""Settings of the simulated airspace, traffic and controllers. All values are assumptions."""

from datetime import date
from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from warehouse.settings.section import Section


class SimulationSettings(Section):
    """Traffic demand, flight variability, controller behaviour and sensor errors."""

    region: Literal["swiss", "europe"] = "swiss"
    """About 1,300 flights a summer day over Switzerland, or 35,000 over Europe."""
    traffic_factor: float = Field(default=1, ge=0.01, le=4)
    """Multiplies the number of flights: 2 makes days twice as busy."""
    first_day: date = date(2024, 7, 1)
    """The first day of a workspace's first simulation."""
    sector_entries_per_hour: PositiveInt = 40
    """The capacity of every open sector."""
    regulated_elsewhere_share: float = Field(default=0.12, ge=0, le=1)
    """The fraction of flights with a slot from a regulation outside the simulated sectors."""

    departure_delay_min: NonNegativeFloat = 9
    """The mean departure delay of flights with no slot. A few depart early."""
    speed_spread: float = Field(default=0.015, ge=0, le=0.1)
    """The standard deviation of a flight's speed, as a fraction of its type's schedule."""
    rate_spread: float = Field(default=0.15, ge=0, le=0.5)
    """The standard deviation of a flight's vertical rates, as a fraction of its type's."""
    other_level_share: float = Field(default=0.3, ge=0, le=1)
    """The fraction of flights that request a cruise level 2,000 ft from the filed one."""
    wind_error_kt: float = Field(default=5, ge=0, le=30)
    """The standard deviation of each wind component around the forecast that is loaded."""

    conflict_nm: float = Field(default=7.9, gt=0, le=20)
    """Controllers resolve pairs whose predicted miss distance is below this."""
    reaction_lead_s: float = Field(default=420, ge=180, le=540)
    """The mean lead time of a resolution, if both flights are in the conflict's column."""
    miss_chance: float = Field(default=0.1, ge=0, le=1)
    """The probability of missing a conflict at a load of 1."""
    load_effect: float = Field(default=3.5, ge=0, le=20)
    """The increase in the log-odds of a miss per unit of load. 0 disables the effect."""
    usual_clearances_per_hour: PositiveFloat = 30
    """The clearance rate that, with `usual_occupancy`, gives an open sector a load of 1."""
    usual_occupancy: PositiveFloat = 6
    """See `usual_clearances_per_hour`."""
    safety_net_share: float = Field(default=0.5, ge=0, le=1)
    """The fraction of missed conflicts that an alert detects just before separation is lost."""
    routine_factor: float = Field(default=1, ge=0, le=10)
    """Multiplies the rate of directs, level changes, speeds and headings with no conflict."""

    distant_report_s: int = Field(default=60, ge=10, le=600, multiple_of=10)
    """Seconds between position reports away from the sectors. Near them it is 10."""
    coverage_nm: NonNegativeFloat = 550
    """The surveillance range beyond the sectors. The default is over an hour of flight."""
    position_noise_nm: float = Field(default=0.02, ge=0, le=1)
    """The standard deviation of a reported position, east and north."""
    lost_report_share: float = Field(default=0.01, ge=0, le=0.5)
    """The fraction of position reports that are dropped."""
