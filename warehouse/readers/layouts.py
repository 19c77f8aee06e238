"""The plain layout of each kind of input: its columns, its checks, and what a reload replaces."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from warehouse.readers.fields import InputField


@dataclass(frozen=True, eq=False)
class InputLayout:
    """The columns of one kind of input, and the rules of its raw table."""

    kind: str
    table: str
    """The name of its table in the schemas `raw` and `inactive`."""
    fields: tuple[InputField, ...]
    date_column: str | None = None
    """The column whose date is a row's `day`."""
    derived_columns: Mapping[str, str] = field(default_factory=dict)
    """Stored columns, each as an SQL expression of the parsed values."""
    row_checks: Mapping[str, str] = field(default_factory=dict)
    """Reasons for rejecting a row, each with its SQL condition."""
    version_key: tuple[str, ...] = ()
    """A later load replaces the rows that agree with it in these columns, of which the first
    identifies a record: a flight, a sector or a forecast time."""
    unique_key: tuple[str, ...] = ()
    """One file cannot hold different rows that agree in these columns."""
    has_multirow_versions: bool = False
    """Whether a version is several rows, so that a rejected row leaves it incomplete."""
    placeholder_condition: str = "false"
    """Selects the rows that are in force only while the table has no others."""
    schedule_table: str | None = None
    """The raw table for files whose rows recur by weekday or time of day."""

    @property
    def accepted_names(self) -> set[str]:
        """Every column name that the layout recognises."""
        return {name for field in self.fields for name in field.accepted_names}


def _define_position_fields(altitude_name: str, *, nullable: bool) -> tuple[InputField, ...]:
    define_field = partial(InputField, required=True, nullable=nullable)
    return (
        define_field("latitude", "number", "latitude_deg", limits=(-90, 90), aliases=("lat",)),
        define_field("longitude", "number", "longitude_deg", limits=(-180, 360), aliases=("lon",)),
        define_field(altitude_name, "feet", "altitude_ft", limits=(-2000, 130_000)),
    )


def _define_code_fields(*names: str, required: bool = False) -> tuple[InputField, ...]:
    return tuple(InputField(name, "code", required=required, nullable=True) for name in names)


STAND_IN_PREFIX = "STANDIN-"
PERIOD_COLUMNS = ("valid_from", "valid_to")

_SECTOR_ID_FIELD = InputField("sector_id", "text", required=True, aliases=("sector",))
_PERIOD_CHECKS = {"valid_to is not after valid_from": "valid_to <= valid_from"}
_SCHEDULE_FIELDS = (
    InputField("valid_from", "timestamp", aliases=("from", "start", "start_time", "starts_at")),
    InputField(
        "valid_to",
        "timestamp",
        aliases=("to", "end", "end_time", "ends_at", "until", "valid_until"),
    ),
    InputField("weekdays", "weekdays", aliases=("weekday",)),
    InputField("daily_from", "time_of_day"),
    InputField("daily_to", "time_of_day"),
)
# Weather grids and some radars count longitude from 0 to 360.
_SIGNED_LONGITUDE = {
    "longitude_deg": "if(longitude_deg > 180, round(longitude_deg - 360, 9), longitude_deg)"
}
# The traffic library gives this address to every flight of a source that has none.
_LACKS_ADDRESS = (
    "icao24 is null or icao24 = '000000' and coalesce(aircraft_key, flight_id) is not null"
)

TRACKS = InputLayout(
    "tracks",
    "track_points",
    (
        InputField("timestamp", "timestamp", "recorded_at", required=True),
        InputField("icao24", "address", required=True, nullable=True),
        *_define_code_fields("callsign"),
        *_define_position_fields("altitude", nullable=True),
        InputField(
            "groundspeed", "number", "groundspeed_kt", limits=(0, 2500), aliases=("ground_speed",)
        ),
        InputField("track", "number", "track_deg", limits=(-360, 360)),
        InputField("vertical_rate", "feet", "vertical_rate_fpm", limits=(-40_000, 40_000)),
        *_define_code_fields("origin", "destination"),
        InputField("aircraft_type", "code", aliases=("typecode",)),
        InputField("on_ground", "boolean", aliases=("onground",)),
        InputField("last_position", "timestamp"),
        InputField("aircraft_id", "text", "aircraft_key"),
        InputField("flight_id", "text"),
    ),
    date_column="recorded_at",
    derived_columns={
        "icao24": f"if({_LACKS_ADDRESS}, null, icao24)",
        "aircraft_key": f"coalesce(if({_LACKS_ADDRESS}, aircraft_key, null), flight_id)",
        # A position is dated by when it was measured, which can be well before its row.
        "recorded_at": "least(recorded_at, last_position)",
        "position_age_s": "greatest(epoch(recorded_at - last_position), 0)",
        "track_deg": "if(track_deg between 0 and 359.9999999, track_deg, (track_deg + 360) % 360)",
        **_SIGNED_LONGITUDE,
    },
    row_checks={
        "icao24 is missing": "coalesce(icao24, aircraft_key, flight_id) is null",
        "position is missing": "latitude_deg is null or longitude_deg is null",
        "altitude is missing": "altitude_ft is null and on_ground is not true",
    },
)

SECTORS = InputLayout(
    "sectors",
    "sector_volumes",
    (
        # A shapefile truncates column names to ten characters.
        InputField(
            "sector",
            "text",
            "sector_id",
            required=True,
            aliases=("av_airspace_id", "av_airspac", "code", "designator", "name"),
        ),
        *(
            InputField(
                f"fl_{bound}",
                "level",
                required=True,
                limits=(-20, 999),
                aliases=(f"{bound}_fl", f"{bound}_flight_level", f"{bound}_flight", alias),
            )
            for bound, alias in (("min", "lower"), ("max", "upper"))
        ),
        InputField("wkt", "area", required=True, aliases=("geometry", "geom")),
        InputField("unit", "text"),
        *(InputField(name, "timestamp") for name in PERIOD_COLUMNS),
    ),
    row_checks={"fl_max is not above fl_min": "fl_max <= fl_min", **_PERIOD_CHECKS},
    version_key=("sector_id", *PERIOD_COLUMNS),
    has_multirow_versions=True,
    placeholder_condition=f"provenance = 'assumed' and starts_with(sector_id, '{STAND_IN_PREFIX}')",
)

CONFIGURATIONS = InputLayout(
    "configurations",
    "configurations",
    (InputField("open_sector_id", "text", required=True), _SECTOR_ID_FIELD, *_SCHEDULE_FIELDS),
    row_checks=_PERIOD_CHECKS,
    version_key=("sector_id", *PERIOD_COLUMNS),
    unique_key=("sector_id", *PERIOD_COLUMNS),
    schedule_table="configuration_schedules",
)

PLANS = InputLayout(
    "plans",
    "plan_points",
    (
        InputField("flight_id", "text", required=True),
        *_define_code_fields("callsign", "origin", "destination", "aircraft_type", required=True),
        InputField("sequence", "integer", required=True),
        *_define_position_fields("altitude_ft", nullable=False),
        InputField("over_at", "timestamp", required=True),
        InputField("waypoint", "code"),
        InputField("version", "keyword", choices=("filed", "regulated", "flown")),
        *(
            InputField(name, "timestamp")
            for name in ("known_at", "initial_off_block_at", "off_block_at")
        ),
        InputField("exempt", "boolean"),
    ),
    date_column="over_at",
    derived_columns={
        "version": "coalesce(version, 'filed')",
        "exempt": "coalesce(exempt, false)",
        **_SIGNED_LONGITUDE,
    },
    version_key=("flight_id", "version", "known_at"),
    unique_key=("flight_id", "version", "known_at", "sequence"),
    has_multirow_versions=True,
)

DEMAND = InputLayout(
    "demand",
    "demand",
    (
        InputField("flight_id", "text", required=True),
        _SECTOR_ID_FIELD,
        InputField("entered_at", "timestamp", required=True),
        InputField("exited_at", "timestamp", required=True),
        InputField("departs_at", "timestamp"),
        InputField("exempt", "boolean"),
    ),
    date_column="entered_at",
    derived_columns={"exempt": "coalesce(exempt, false)"},
    row_checks={
        "exited_at is before entered_at": "exited_at < entered_at",
        "exited_at is over 2 days after entered_at": "exited_at > entered_at + interval 2 days",
    },
    version_key=("flight_id",),
    has_multirow_versions=True,
)

CAPACITIES = InputLayout(
    "capacities",
    "capacities",
    (
        _SECTOR_ID_FIELD,
        InputField("window_min", "integer", required=True, limits=(1, 1440)),
        InputField("max_entries", "number", required=True, nullable=True, limits=(0, 1e6)),
        InputField("step_min", "integer", limits=(1, 1440)),
        InputField("max_occupancy", "number", limits=(0, 1e6)),
        *_SCHEDULE_FIELDS,
        InputField("scenario", "text"),
    ),
    derived_columns={
        "step_min": "coalesce(step_min, window_min)",
        "scenario": "coalesce(scenario, 'default')",
    },
    row_checks={
        "max_entries is missing": "max_entries is null and max_occupancy is null",
        **_PERIOD_CHECKS,
    },
    version_key=("sector_id", "scenario", "window_min", *PERIOD_COLUMNS),
    unique_key=("sector_id", "scenario", "window_min", *PERIOD_COLUMNS),
    schedule_table="capacity_schedules",
)

CLEARANCES = InputLayout(
    "clearances",
    "clearances",
    (
        InputField("issued_at", "timestamp", required=True),
        InputField("callsign", "code", required=True),
        InputField(
            "kind", "keyword", required=True, choices=("level", "speed", "heading", "direct")
        ),
        InputField("value", "text", required=True, may_be_number=True),
        InputField("unit", "keyword"),
    ),
    date_column="issued_at",
)

WEATHER = InputLayout(
    "weather",
    "weather",
    (
        InputField("valid_at", "timestamp", required=True),
        *_define_position_fields("altitude_ft", nullable=False),
        InputField("wind_east_kt", "number", required=True, limits=(-400, 400)),
        InputField("wind_north_kt", "number", required=True, limits=(-400, 400)),
        InputField("temperature_k", "number", limits=(150, 350)),
    ),
    date_column="valid_at",
    derived_columns=_SIGNED_LONGITUDE,
    version_key=("valid_at", "latitude_deg", "longitude_deg", "altitude_ft"),
)

LAYOUTS = {
    layout.kind: layout
    for layout in (TRACKS, SECTORS, CONFIGURATIONS, PLANS, DEMAND, CAPACITIES, CLEARANCES, WEATHER)
}
"""Each layout by its kind."""
UPDATE_ORDER = sorted(LAYOUTS.values(), key=lambda layout: not layout.date_column)
"""The layouts with the dated ones first, because schedules are expanded over their days."""
