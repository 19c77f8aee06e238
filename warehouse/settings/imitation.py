"""The `[imitation]` settings section."""

from pydantic import Field, PositiveFloat, PositiveInt

from warehouse.settings.section import Section


class ImitationSettings(Section):
    """The training of trajectory predictors on flown tracks, and their use in forecasts."""

    max_flights: int = Field(default=6000, ge=30, le=20_000)
    """Training reads the tracks of this many of the latest flights."""
    held_out_share: float = Field(default=0.3, gt=0, le=0.5)
    """The last share of the days, or else of the hours, on which predictors are scored."""
    validation_share: float = Field(default=0.2, gt=0, le=0.4)
    """The share before that, on which they are chosen."""
    max_cases: int = Field(default=15_000, ge=100)
    """At most this many track samples are predicted from in each of the three periods."""

    route_min_flights: PositiveInt = 3
    """An origin and destination, or a flow, needs this many flights to have a mean route."""
    flow_width_nm: PositiveFloat = 20
    """Tracks within this mean distance of each other form one flow."""

    analogues: int = Field(default=32, ge=1, le=256)
    """How many earlier flights inform each prediction."""
    analogue_within_nm: PositiveFloat = 25
    """An analogue must have passed within this distance."""
    recent_min: float = Field(default=120, ge=60, le=1440)
    """A forecast adds the tracks of this much time before it to those stored by training."""
    committee: PositiveInt = 4
    """How many networks weight the analogues. Their predictions are averaged."""
    weighting_steps: PositiveInt = 500
    """Gradient steps for each of those networks."""

    cloning_steps: PositiveInt = 3000
    """Gradient steps of behaviour cloning."""
    gail_rounds: PositiveInt = 60
    """Rounds of GAIL, each of 256 roll-outs of ten minutes."""
    use_in_forecasts: bool = True
    """Whether flights with no plan follow the learned predictor where it validated better."""
