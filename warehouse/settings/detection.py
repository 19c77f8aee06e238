"""The `[detection]` section."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from warehouse.settings.section import Section


class DetectionSettings(Section):
    """The Bayesian network of `train detection`."""

    min_records: int = Field(default=20, ge=10)
    """The minimum number of potential conflicts for training."""
    max_records: int = Field(default=1_000_000, ge=1000)
    """Training samples a longer history down to this many records; `predict` scores the rest."""
    sector_records: PositiveInt = 300
    """A sector with this many records gets a separate network. Others use the pooled network."""
    cuts: Literal["fitted", "paper"] = "fitted"
    """Cut points fitted to each sector's records, or the examples in the paper's Table 1."""
    known_share: float = Field(default=0.5, gt=0, le=1)
    """A variable that is known for a smaller share of the records is omitted."""
    max_parents: int = Field(default=2, ge=1, le=3)
    """The maximum number of parents that structure learning gives an input."""
    prior_records: PositiveFloat = 5
    """The weight, in records, of the Dirichlet prior on each row of an input's or area's table."""
    draws: int = Field(default=200, ge=50, le=5000)
    """Intervals come from this many draws of all tables from their posterior."""
    interval: float = Field(default=0.95, gt=0, lt=1)
    """The coverage of intervals. The influence test's significance level is 1 - `interval`."""
    folds: int = Field(default=5, ge=2)
    """Validation holds out this many blocks of days, or of one day's flights, in turn."""
    tornado_change: float = Field(default=0.1, gt=0, le=1)
    """The share by which the tornado lowers and raises each parameter."""
    tornado_bars: PositiveInt = 10
    """The number of parameters in the tornado."""
    low_demand_share: PositiveFloat = 0.2
    """Low demand is hourly entries under this share of capacity."""
    high_demand_share: PositiveFloat = 0.9
    """High demand is hourly entries over this share of capacity."""
