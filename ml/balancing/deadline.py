"""The wall-clock time limit of a search or of one of its steps."""

import time
from dataclasses import dataclass, field


@dataclass(frozen=True)
class SearchDeadline:
    """A time limit of `limit_s`, which by default starts at construction."""

    limit_s: float
    started_s: float = field(default_factory=time.monotonic)

    @property
    def remaining_s(self) -> float:
        """The time until the deadline, or zero once it has passed."""
        return max(self.started_s + self.limit_s - time.monotonic(), 0.0)

    @property
    def elapsed_fraction(self) -> float:
        """The fraction of `limit_s` that has elapsed, at most 1."""
        return 1 - self.remaining_s / self.limit_s if self.limit_s else 1.0

    def allocate_fraction(self, fraction: float) -> SearchDeadline:
        """Return a deadline that starts now and allows `fraction` of the remaining time."""
        return SearchDeadline(self.remaining_s * fraction)
