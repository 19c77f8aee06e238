"""The prediction targets: three action classes, their sizes, and the joint class."""

from typing import Literal, NamedTuple

import pandas as pd

SIZE_COLUMNS = {
    "speed": "speed_rate_mps2",
    "vertical": "vertical_rate_fpm",
    "course": "course_change_deg",
}
ACTION_NAMES = tuple(SIZE_COLUMNS)


class ActionTarget(NamedTuple):
    """A quantity to predict, by classification (`class`) or regression (`size`)."""

    name: str
    task: Literal["class", "size"]

    @property
    def class_count(self) -> int:
        """The number of classes, if `task` is `class`."""
        return 27 if self.name == "all" else 3

    def get_labels(self, visits: pd.DataFrame) -> pd.Series:
        """Return the sizes in their units, or the zero-based class indices, of `visits`.

        The joint class has the three actions' classes as its base-3 digits.
        """
        if self.task == "size":
            return visits[SIZE_COLUMNS.get(self.name, self.name)]
        if self.name == "all":
            speed, vertical, course = (
                ActionTarget(name, "class").get_labels(visits) for name in ACTION_NAMES
            )
            return 9 * speed + 3 * vertical + course
        return visits[f"{self.name}_action"].astype(int) + 1


JOINT_TARGET = ActionTarget("all", "class")
# A command names a level or a speed, so a rate has to be multiplied by the time in the sector.
DURATION_TARGET = ActionTarget("duration_s", "size")
SINGLE_TARGETS = (
    *(ActionTarget(name, "class") for name in ACTION_NAMES),
    *(ActionTarget(name, "size") for name in ACTION_NAMES),
)
