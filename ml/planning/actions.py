"""The actions that a plan gives to a flight: clearances and a departure delay."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from warehouse.core.clearances import Clearance


class ActionCause(NamedTuple):
    """The conflict that an action resolves, as predicted when the action was selected."""

    source: Literal["policy", "search"]
    intruder: int
    closest_s: float
    """The time of the closest approach, in epoch seconds."""
    lateral_nm: float
    probability: float = math.nan
    """The learned controller's probability of a reaction; NaN for an action of the search."""


class ClearanceAction(NamedTuple):
    """A speed, level or direct clearance. Its steps count from the flight's first step."""

    clearance: Clearance
    cause: ActionCause


class DelayAction(NamedTuple):
    """A departure delay of `step_count` steps."""

    step_count: int
    cause: ActionCause


type PlanningAction = ClearanceAction | DelayAction


def list_clearances(actions: Sequence[PlanningAction]) -> list[Clearance]:
    """Return the clearances among `actions`, in order."""
    return [action.clearance for action in actions if isinstance(action, ClearanceAction)]


def count_delay_steps(actions: Sequence[PlanningAction]) -> int:
    """Return the total departure delay of `actions`, in steps."""
    return sum(action.step_count for action in actions if isinstance(action, DelayAction))


def count_instructions(actions: Sequence[PlanningAction]) -> int:
    """Return the number of `actions` plus their releases, which `max_actions` limits."""
    release_count = sum(clearance.release_step < math.inf for clearance in list_clearances(actions))
    return len(actions) + release_count
