"""The `[forecast]` settings section."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from warehouse.settings.section import Section


class ForecastSettings(Section):
    """The horizon, the ensemble and the verification of hotspot forecasts."""

    horizon_min: float = Field(default=60, gt=0, le=180)
    """A forecast's look-ahead."""
    tracks_only_horizon_min: float = Field(default=10, gt=0, le=180)
    """The look-ahead with no flight plans, when flights can only be predicted from their tracks."""
    run_out_min: float = Field(default=10, ge=0, le=60)
    """Flights are predicted this much further, so that the last hotspots are not truncated."""
    look_back_min: float = Field(default=180, ge=10, le=1440)
    """The window in which flights' last reports and the surveillance coverage are read."""
    overdue_wait_min: NonNegativeFloat = 5
    """A flight that is overdue in a covered area is expected this long after the issue time."""
    given_up_after_min: PositiveFloat = 60
    """A flight that is overdue by more than this is treated as cancelled."""
    weather_is_forecast: bool = True
    """Whether the loaded weather was known in advance. If not, only its past is used."""

    members: int = Field(default=50, ge=0, le=1000)
    """The size of the ensemble. With 0 there are no probabilities."""
    likely_from: float = Field(default=0.25, gt=0, le=1)
    """The probability from which a hotspot counts as forecast in yes-or-no scores."""
    analogues: PositiveInt = 30
    """Each member draws a flight's errors from this many most similar past flights."""
    min_error_flights: PositiveInt = 100
    """With fewer measured flights than this, the ensemble draws assumed errors."""
    assumed_pace_error: NonNegativeFloat = 0.02
    """The assumed standard deviation of a flight's delay, as a share of the time ahead."""
    assumed_departure_error_min: NonNegativeFloat = 10
    """The assumed standard deviation of the delay of a flight that has not been seen."""
    assumed_level_changes_per_hour: NonNegativeFloat = 0.5
    """The assumed rate of unplanned level changes, each of 2,000 ft."""
    error_forecasts: PositiveInt = 24
    """Training measures errors on this many forecasts, and on those that it verifies."""

    verified_forecasts: PositiveInt = 48
    """Training verifies at most this many forecasts."""
    held_out_share: float = Field(default=0.4, gt=0, lt=1)
    """The last share of the days, or of a single day, on which training is scored."""
    match_share: float = Field(default=0.5, gt=0, le=1)
    """Two hotspots match if each shares this much of its flights with the other."""
    match_within_min: PositiveFloat = 5
    """They must also start within this time of each other."""
