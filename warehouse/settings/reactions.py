"""The models of `train reactions`."""

from pydantic import Field, PositiveFloat, PositiveInt

from warehouse.settings.section import Section


class ReactionsSettings(Section):
    """The `[reactions]` section."""

    day_count: PositiveInt = 10
    """The number of most recent days whose states are built if no days are specified."""
    sector_count: PositiveInt = 20
    """The maximum number of sectors, busiest first, that are selected if none are specified."""
    folds: int = Field(default=5, ge=2)
    """The number of cross-validation folds: blocks of days, or of one day's flights."""
    validation_share: float = Field(default=0.2, gt=0, le=0.5)
    """The fraction of training flights that sets each model's thresholds and selects the model."""
    min_reactions: int = Field(default=20, ge=5)
    """The minimum number of flights with a reaction that training requires."""
    max_states: int = Field(default=2_000_000, ge=1000)
    """Above this number of states with a neighbour, training uses a seeded sample of flights."""
    training_steps: PositiveInt = 500
    """The number of batches on which each network is trained."""
    trees: PositiveInt = 200
    """The number of XGBoost boosting rounds."""
    tolerance_s: PositiveFloat = 25
    """The standard deviation of the Gaussian by which weighted scores discount timing errors."""
