"""The `[actions]` section."""

from pydantic import Field, PositiveInt

from warehouse.settings.section import Section

EnsembleSize = tuple[PositiveInt, PositiveInt]
"""The number of trees and their maximum depth."""


class ActionsSettings(Section):
    """The models of `train actions`."""

    folds: int = Field(default=5, ge=2)
    """Cross-validation holds out this many blocks of days, or of one day's flights, in turn."""
    min_visits: int = Field(default=50, ge=20)
    """The minimum number of usable visits for training."""
    max_visits: int = Field(default=25_000, ge=20)
    """Above this count, training takes a seeded sample of flights; `predict` scores the rest."""
    forest_classifier: EnsembleSize = (50, 24)
    """Trees and depth, from the paper."""
    xgboost_classifier: EnsembleSize = (250, 8)
    """Trees and depth, from the paper."""
    forest_regressor: EnsembleSize = (150, 20)
    """Trees and depth."""
    xgboost_regressor: EnsembleSize = (250, 8)
    """Trees and depth."""
    context_trees: PositiveInt = 200
    """Trees in each forest of the context model."""
    precedent_count: PositiveInt = 15
    """The number of nearest training visits from which the context model derives features."""
    grid_trees: tuple[PositiveInt, ...] = Field(default=tuple(range(50, 301, 50)), min_length=1)
    """The numbers of trees that `--tune` tries."""
    grid_depths: tuple[PositiveInt, ...] = Field(default=tuple(range(6, 59, 2)), min_length=1)
    """The depths that `--tune` tries."""
    grid_folds: int = Field(default=10, ge=2)
    """The number of cross-validation folds in `--tune`."""
