"""The 21 variables of the paper's Table 1, and the arcs that its section 3.1 gives them."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

TARGET = "detected"
POOLED_NETWORK = "(all sectors)"
"""The name of the network that is fitted to every sector, and scores those with few records."""


class NetworkVariable(NamedTuple):
    """A node of the network, named after its column of `features.scenario_variables`."""

    title: str
    level: Literal["hour", "period", "area", "outcome"]
    """Inputs are aggregated by `hour` or `period`. They feed the areas, which feed the outcome."""
    paper_cuts: tuple[float, ...]
    """The paper's cut points. A value equal to a cut point is in the lower state."""
    parents: tuple[str, ...] = ()
    """The fixed parents. Structure learning may give an input more, among the inputs before it."""
    required_input: Literal["tracks", "plans", "capacities"] = "tracks"


VARIABLES = {
    "occupancy": NetworkVariable("Occupancy", "hour", (0.4, 0.65, 0.85)),
    "entry_share": NetworkVariable(
        "Entries / capacity", "hour", (0.55, 0.65, 0.8), required_input="capacities"
    ),
    "above_capacity_share": NetworkVariable(
        "Above capacity", "hour", (0,), required_input="capacities"
    ),
    "entry_level_fl": NetworkVariable("Entry level", "hour", (350, 360)),
    "entry_speed_spread_kt": NetworkVariable("Entry speed spread", "hour", (35, 55)),
    "entry_vertical_rate_fpm": NetworkVariable("Entry vertical rate", "hour", (0,)),
    "level_change_share": NetworkVariable("Level changes, hour", "hour", (0, 0.15)),
    "regulated_share": NetworkVariable(
        "Regulated flights", "hour", (0.15, 0.25, 0.35), required_input="plans"
    ),
    "median_delay_s": NetworkVariable(
        "Median delay", "hour", (0, 240, 420), required_input="plans"
    ),
    "delayed_share": NetworkVariable(
        "Delayed flights", "hour", (0.35, 0.5, 0.65), required_input="plans"
    ),
    "action_count": NetworkVariable("Actions in the hour", "hour", (75, 100), ("occupancy",)),
    "action_mix": NetworkVariable("Action mix", "hour", (0.5, 1)),
    "instant_demand_share": NetworkVariable("Instant demand", "period", (0.6, 0.9, 1.2)),
    "period_level_change_share": NetworkVariable("Level changes, 5 min", "period", (0, 0.7)),
    "vertical_difference_share": NetworkVariable("Vertical speeds differ", "period", (0.35, 0.7)),
    "speed_difference_share": NetworkVariable("Ground speeds differ", "period", (0.35, 0.7)),
    "workload": NetworkVariable(
        "Workload", "area", (0, 1, 2), ("occupancy", "action_count", "action_mix")
    ),
    "traffic_conditions": NetworkVariable(
        "Traffic conditions",
        "area",
        (0.5, 0.75),
        ("regulated_share", "instant_demand_share", "period_level_change_share"),
    ),
    "performance": NetworkVariable(
        "Performance", "area", (0.35, 0.7), ("vertical_difference_share", "speed_difference_share")
    ),
    "unplanned_share": NetworkVariable(
        "Unplanned flights", "area", (0.28, 0.35), ("regulated_share", "delayed_share"), "plans"
    ),
    TARGET: NetworkVariable(
        "Conflict detected",
        "outcome",
        (0,),
        ("workload", "traffic_conditions", "performance", "unplanned_share"),
    ),
}
_STATE_NAMES_BY_COUNT = {
    1: ("any",),
    2: ("low", "high"),
    3: ("low", "medium", "high"),
    4: ("low", "medium", "high", "very high"),
}


def get_state_names(variable_name: str, state_count: int) -> tuple[str, ...]:
    """Return the names of a variable's states, in ascending order.

    States are named, not numbered, because the paper numbers workload levels in both directions.
    """
    return ("no", "yes") if variable_name == TARGET else _STATE_NAMES_BY_COUNT[state_count]


def compute_grid_layout(variable_names: Iterable[str]) -> dict[str, tuple[int, float]]:
    """Return each variable's column and row in a layout whose arcs all point right or down."""
    variable_names = list(variable_names)
    hourly_names, *later_columns = (
        [name for name in variable_names if VARIABLES[name].level == level]
        for level in ("hour", "period", "area", "outcome")
    )
    middle = len(hourly_names) // 2
    columns = [hourly_names[:middle], hourly_names[middle:], *later_columns]
    row_count = max(map(len, columns))
    return {
        name: (column, row + (row_count - len(names)) / 2)
        for column, names in enumerate(columns)
        for row, name in enumerate(names)
    }
