"""DDR2 so6: one straight segment of a flight's profile a line."""

import re
from collections.abc import Iterator

from warehouse.core.units import FT_PER_FL
from warehouse.errors import SectorwiseError
from warehouse.readers.batches import RowBatch
from warehouse.readers.formats.base import FileFormat
from warehouse.readers.formats.text_lines import build_split_lines_sql
from warehouse.readers.layouts import PLANS
from warehouse.readers.source import InputFile

FIELD_COUNT = 20
VERSIONS_BY_MODEL = {"1": "filed", "2": "regulated", "3": "flown"}
SEGMENT_PATTERN = re.compile(
    r"^ *(\S+[ \t]+){4}(\d{1,6}[ \t]+){2}(\S+[ \t]+){4}\d{6}[ \t]+\d{6}\s", re.MULTILINE
)
MIN_MIDNIGHT_STEP = "interval 20 hours"
"""A clock that goes back this far within a flight has passed midnight under an unchanged date."""


def is_so6(file: InputFile) -> bool:
    """Return whether `file` starts with so6 segments."""
    return bool(SEGMENT_PATTERN.search(file.head))


def read_segments(file: InputFile) -> Iterator[RowBatch]:
    """Yield the points of the segments. Loaded as tracks, a file is a flown profile."""
    options = file.context.options
    version = options.plan_version or _parse_version(file.path.name)
    if options.kind == "tracks":
        if version not in (None, "flown"):
            raise SectorwiseError(f"its name says that it holds {version} plans; load it as plans")
        version = "flown"
    yield RowBatch(
        PLANS,
        file.connection.sql(_build_points_sql(file, version or "filed")),
        replacement_error=None
        if version
        else "its name has none of m1, m2 and m3; say which version it holds with --plan-version",
    )


def _parse_version(file_name: str) -> str | None:
    """Return the plan version in `file_name`. Nothing inside a file states it."""
    models = set(re.findall(r"(?<![a-z])m([123])(?![a-z0-9])", file_name.lower()))
    if len(models) > 1:
        raise SectorwiseError("its name has more than one of m1, m2 and m3; keep the right one")
    return VERSIONS_BY_MODEL[models.pop()] if models else None


def _build_points_sql(file: InputFile, version: str) -> str:
    return f"""
        with segments as materialized (
            select
                line_number, fields[17] as flight_id, fields[10] as callsign,
                fields[2] as origin, fields[3] as destination, fields[4] as aircraft_type,
                try_cast(fields[18] as integer) as segment_number,
                {_build_point_sql(1, (11, 5, 7, 13, 14))} as start_point,
                {_build_point_sql(2, (12, 6, 8, 15, 16))} as end_point,
                case
                    when len(fields) != {FIELD_COUNT} then 'segment lacks its {FIELD_COUNT} fields'
                    when start_point['clock_at'] is null or end_point['clock_at'] is null
                        then 'segment has a date or time that is not YYMMDD HHMMSS'
                end as reject_reason
            from ({build_split_lines_sql(file, " ")})
            -- Concatenated files of two days both have the flights that cross midnight.
            qualify reject_reason is not null
                or line_number
                = min(line_number) over (partition by flight_id, start_point, end_point)
        ),
        -- A segment's end is a separate point unless the next segment starts there.
        points as (
            select
                *,
                unnest(if(is_joined, [start_point], [start_point, end_point]), recursive := true),
                unnest(if(is_joined, [0], [0, 1])) as point_index
            from (
                select *, lead(start_point) over flight = end_point as is_joined
                from segments where reject_reason is null
                window flight as (partition by flight_id order by segment_number, line_number)
            )
        ),
        numbered_points as (
            select
                *, row_number() over flight as sequence,
                lag(clock_at) over flight - clock_at > {MIN_MIDNIGHT_STEP} as is_past_midnight
            from points
            window flight as (
                partition by flight_id order by segment_number, line_number, point_index
            )
        )
        select
            flight_id, callsign, origin, destination, aircraft_type, sequence, waypoint,
            latitude, longitude, altitude_ft, '{version}' as version, reject_reason,
            clock_at + to_days(
                count(*) filter (is_past_midnight) over (partition by flight_id order by sequence)
            ) as over_at
        from numbered_points
        union all by name
        select flight_id, callsign, line_number as sequence, reject_reason
        from segments where reject_reason is not null
    """


def _build_point_sql(name_index: int, field_numbers: tuple[int, ...]) -> str:
    """Return the SQL of a segment's first or second point, from the numbers of its five fields."""
    date, time, level, latitude, longitude = (f"fields[{number}]" for number in field_numbers)
    name = f"split_part(replace(fields[1], 'NO_POINT', '!'), '_', {name_index})"
    # Some writers name every segment after the two aerodromes.
    is_named = f"fields[1] != fields[2] || '_' || fields[3] and regexp_matches({name}, '^[A-Z0-9]')"
    return f"""{{
        clock_at: try_strptime({date} || lpad({time}, 6, '0'), '%y%m%d%H%M%S'),
        altitude_ft: try_cast({level} as double) * {FT_PER_FL},
        latitude: try_cast({latitude} as double) / 60,
        longitude: try_cast({longitude} as double) / 60,
        waypoint: if({is_named}, {name}, null)
    }}"""


FORMAT = FileFormat("so6", ("plans", "tracks"), is_so6, read_segments)
