"""The `[balancing]` section."""

import math
from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from warehouse.settings.section import Section

BalancingMethod = Literal["priced", "first-served", "scip", "nn-dcb", "neural"]


class BalancingSettings(Section):
    """Ground delay: the constraints on a schedule, and each method's search budget."""

    method: BalancingMethod = "priced"
    """The method that `sectorwise balance` uses by default."""
    scenario: str = ""
    """The capacities to balance and train on. If empty, the only scenario, or `default`."""
    max_delay_min: int = Field(default=360, ge=0, le=1440)
    """The maximum ground delay of a flight."""
    notice_min: NonNegativeInt = 30
    """With `--at`, a flight due to take off within this time keeps its slot."""
    fairness: float = Field(default=0, ge=0, le=1)
    """A delay costs its minutes to the power 1 + fairness: a higher value shortens long delays."""
    time_limit_s: PositiveFloat = 60
    """The search's time limit, at which it returns its best schedule so far."""
    target_gap_pct: NonNegativeFloat = 1
    """The search stops once its schedule is proved to be within this gap of the optimum."""
    threads: PositiveInt = 2
    """Parallel annealing runs. The schedule depends on this number, not on the machine."""
    sweeps: PositiveInt = 2000
    """Passes over the flights in the first round of annealing. Each later round triples them."""
    rounds: PositiveInt = 3
    """Rounds of annealing, unless the target gap or the time limit comes first."""
    replay_noise_min: float = Field(default=5, ge=0, le=120)
    """Standard deviation of take-off times around their slots in the replay."""
    replays: PositiveInt = 20
    """The number of replays of the schedule under that noise."""
    seed: NonNegativeInt = 0
    """Seeds the search, the replay and training."""
    training_days: int = Field(default=12, ge=3)
    """`train balancing` solves this many of the latest days: a sixth validate and a sixth test."""
    training_epochs: PositiveInt = 40
    """Passes over the training days, and over the branching decisions recorded on them."""
    training_solve_s: PositiveFloat = 10
    """The time limit of each SCIP run that training records or is tested on."""

    @property
    def max_replay_noise_min(self) -> int:
        """The limit at which the replay's noise is clipped: four standard deviations."""
        return math.ceil(4 * self.replay_noise_min)
