"""The `visits` settings section."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from warehouse.settings.section import Section


class VisitsSettings(Section):
    """Thresholds for sector visits, entry counts and the actions inferred from visits."""

    affects_tables = True

    sliver_s: NonNegativeFloat = 0.1
    """Shorter visits and gaps are ignored as artefacts of misaligned sector borders."""
    jitter_s: NonNegativeFloat = 120
    """A jittery track that returns to a sector within this time has not left it."""
    jitter_share: PositiveFloat = 0.25
    """A track is jittery if this share of its positions is smoothed."""
    count_window_min: int = Field(default=60, ge=1, le=1440)
    """The length of the windows of `marts.sector_entry_counts`."""
    count_step_min: int = Field(default=20, ge=1, le=1440)
    """The time between window starts, counted from midnight."""
    min_points: PositiveInt = 4
    """No action is inferred from a visit with fewer reports, unless it is a long one."""
    min_sparse_duration_s: PositiveFloat = 120
    """A visit this long yields an action however few reports it has."""
    min_duration_s: PositiveFloat = 60
    """A shorter visit is an outlier: position noise would be classified as an action."""
    max_duration_s: float = Field(default=3600, gt=0, le=43_200)
    """A longer visit is an outlier."""
    max_detour: float = Field(default=1.5, gt=1)
    """A visit whose path is this many times its chord is an outlier."""
    holding_turn_deg: PositiveFloat = 270
    """A visit whose tracks span a greater angle is a holding pattern."""
    speed_action_mps2: NonNegativeFloat = 0.017
    """A speed rate within this is no action."""
    vertical_action_fpm: NonNegativeFloat = 20
    """A vertical rate within this is no action."""
    course_action_deg: NonNegativeFloat = 3
    """A course change within this is no action."""
    neighbour_nm: PositiveFloat = 40
    """The search radius for an entering flight's neighbours in `features.entry_surroundings`."""
