"""Settings of the trajectory predictor."""

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from warehouse.settings.section import Section


class PredictionSettings(Section):
    """How the predictor infers wind, intent and vertical rates from plans and tracks."""

    affects_tables = True

    wind_from_plan_times: bool = True
    """With no weather loaded, infer the along-route wind from the planned times."""
    level_rate_fpm: PositiveFloat = 300
    """A flight that climbs or descends more slowly than this is treated as level."""
    level_off_s: NonNegativeFloat = 90
    """With no planned level ahead, a climb or descent continues for about this long."""
    keeps_level_within_ft: NonNegativeFloat = 6000
    """A flight cruising no further than this below its planned level is assumed to stay there."""
    direct_within_deg: NonNegativeFloat = 1.5
    """A track within this angle of a later waypoint's bearing is treated as a direct to it."""
    history_s: PositiveFloat = 60
    """The window from which an unreported speed, track or vertical rate is derived."""
    stale_after_s: PositiveFloat = 300
    """A flight with no plan whose last report is older than this is not predicted."""
    rate_band_ft: PositiveFloat = 2000
    """Climb and descent rates are measured in altitude bands of this depth."""
    rate_min_flights: PositiveInt = 20
    """A measured rate replaces OpenAP's when this many flights of the type crossed the band."""
