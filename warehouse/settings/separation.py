"""The separation standard and the thresholds that define an encounter."""

from typing import Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from warehouse.settings.section import Section


class MinimaVolume(Section):
    """A `[separation.volumes.NAME]` table: airspace with its own separation minima."""

    sectors: tuple[str, ...] = ()
    """Elementary sector ids or glob patterns. If empty, the volume has no lateral boundary."""
    fl_min: float = 0
    """The lowest flight level of the volume."""
    fl_max: float = 999
    """The flight level at which the volume ends, exclusive."""
    lateral_nm: float = Field(gt=0, le=100)
    """Lateral separation minimum."""
    vertical_ft: PositiveFloat = 1000
    """Vertical separation minimum. Above `upper_above_ft` it is at least `upper_vertical_ft`."""

    @model_validator(mode="after")
    def check_level_order(self) -> Self:
        """Reject a volume that contains no level."""
        if self.fl_min >= self.fl_max:
            raise ValueError(f"fl_min = {self.fl_min:g} must be below fl_max = {self.fl_max:g}")
        return self


class SeparationSettings(Section):
    """The `[separation]` section."""

    affects_tables = True

    lateral_nm: PositiveFloat = 5
    """Lateral separation minimum."""
    vertical_ft: PositiveFloat = 1000
    """Vertical separation minimum up to `upper_above_ft`."""
    upper_vertical_ft: PositiveFloat = 2000
    """Vertical separation minimum above `upper_above_ft`."""
    upper_above_ft: PositiveFloat = 41_000
    """Upper limit of the airspace with reduced vertical separation."""
    level_tolerance_ft: NonNegativeFloat = 200
    """Maximum deviation of an aircraft that is at a level. Reports jitter by up to 100 ft."""
    floor_ft: float = 10_000
    """Altitude below which no minima apply, except those of `volumes`."""
    terminal_ceiling_ft: float = 19_500
    """Recorded traffic from `floor_ft` up to this altitude is assumed to be terminal."""
    terminal_lateral_nm: PositiveFloat = 3
    """Lateral minimum assumed for terminal traffic, unless `lateral_nm` is smaller."""
    volumes: dict[str, MinimaVolume] = Field(default_factory=dict)
    """Minima for recorded traffic by name, each with sectors, fl_min, fl_max, lateral_nm and
    vertical_ft. They replace the en-route and terminal defaults."""
    max_report_interval_s: PositiveFloat = 65
    """A loss is confirmed only while both flights report at least this often. Sparser reports
    cannot be checked against each other for errors in their timestamps."""
    motion_window_s: PositiveFloat = 30
    """Period over which the velocities of the flights in an encounter are averaged."""
    level_rate_fpm: PositiveFloat = 300
    """A flight in an encounter is level if its mean vertical rate is smaller than this."""
    encounter_lateral_nm: PositiveFloat = 10
    """Two flights within both this distance and `encounter_vertical_ft` are in an encounter."""
    encounter_vertical_ft: PositiveFloat = 2000
    """Vertical threshold of an encounter; see `encounter_lateral_nm`."""
    encounter_gap_s: NonNegativeFloat = 120
    """Maximum interruption within an encounter. After a longer one, a new encounter starts."""
    twin_nm: NonNegativeFloat = 0.3
    """Tracks that come this close and never diverge beyond sensor error are the same aircraft."""
    twin_s: NonNegativeFloat = 30
    """Minimum duration of such duplicate tracks, so that brief real encounters still count."""
