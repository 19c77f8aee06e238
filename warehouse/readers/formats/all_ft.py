"""DDR2 ALL_FT+: one flight a line, with its filed, regulated and flown profiles."""

import re
from collections.abc import Iterator

from warehouse.core.units import FT_PER_FL
from warehouse.errors import SectorwiseError
from warehouse.readers.batches import RowBatch
from warehouse.readers.formats.base import FileFormat
from warehouse.readers.formats.text_lines import build_split_lines_sql
from warehouse.readers.layouts import PLANS
from warehouse.readers.source import InputFile

FLIGHT_LINE_PATTERN = re.compile(r"(^|[\r\n])(\w*;){5}(\d{14})?;([^;\r\n]*;){77}")
# Fields are numbered from 1.
PROFILE_FIELDS = {
    2: (84, 96, 108),
    **dict.fromkeys((3, 4, 5, 6), (86, 100, 114)),
    8: (86, 102, 118),
}
"""For each version of the format, the fields of the filed, regulated and flown point profiles."""
DEFAULT_FORMAT_VERSION = 4
"""Assumed for an excerpt that lacks the version line."""
OFF_BLOCK_FIELDS = {"filed": 18, "regulated": 17, "flown": 6}
INITIAL_OFF_BLOCK_FIELD, REGULATION_FIELD = 8, 29
EXEMPTION_FIELDS = (12, 13)
"""The exemption by type of flight and by distance. NEXE means that there is none."""


def is_all_ft(file: InputFile) -> bool:
    """Return whether `file` starts with flights in the ALL_FT+ layout."""
    return bool(re.search(r"[; ]\d{14}:", file.head) and FLIGHT_LINE_PATTERN.search(file.head))


def read_profiles(file: InputFile) -> Iterator[RowBatch]:
    """Yield one row for each point of each profile."""
    first_token = file.head.split(maxsplit=1)[0]
    format_version = int(first_token[:9]) if first_token.isdecimal() else DEFAULT_FORMAT_VERSION
    if format_version not in PROFILE_FIELDS:
        raise SectorwiseError(
            f"it is ALL_FT+ version {format_version}; versions "
            f"{', '.join(map(str, PROFILE_FIELDS))} are supported"
        )
    profile_fields = PROFILE_FIELDS[format_version]
    profiles = ", ".join(
        f"{{version: '{version}', profile: trim(fields[{profile_field}]), "
        f"off_block: fields[{off_block_field}]}}"
        for (version, off_block_field), profile_field in zip(
            OFF_BLOCK_FIELDS.items(), profile_fields, strict=True
        )
    )
    is_exempt = " or ".join(f"fields[{field}] not in ('', 'NEXE')" for field in EXEMPTION_FIELDS)
    points_query = f"""
        with profiles as (
            select
                coalesce(nullif(fields[7], ''), fields[3] || '-' || fields[18]) as flight_id,
                fields[3] as callsign, fields[1] as origin, fields[2] as destination,
                fields[5] as aircraft_type, {is_exempt} as exempt,
                {_build_timestamp_sql(f"fields[{INITIAL_OFF_BLOCK_FIELD}]")}
                    as initial_off_block_at,
                fields[{REGULATION_FIELD}] != '' as has_regulation,
                -- A field after the last profile shows that the line does not end inside it.
                len(fields) <= {profile_fields[-1]} as is_truncated,
                unnest([{profiles}], recursive := true)
            from ({build_split_lines_sql(file, ";")})
            where len(fields) > 1
        ),
        items as (
            select
                * exclude (profile), {_build_timestamp_sql("off_block")} as off_block_at,
                unnest(split(if(is_truncated, '', profile), ' ')) as item,
                generate_subscripts(split(if(is_truncated, '', profile), ' '), 1) as sequence
            from profiles
            -- Version 4 repeats the filed profile as the regulated one of a flight with no slot.
            where if(
                is_truncated, version = 'filed',
                profile != '' and (version != 'regulated' or has_regulation or off_block != '')
            )
        )
        select
            flight_id, callsign, origin, destination, aircraft_type, version, sequence, exempt,
            initial_off_block_at, off_block_at, {_build_timestamp_sql("parts[1]")} as over_at,
            if(regexp_matches(parts[2], '^[A-Z0-9]'), parts[2], null) as waypoint,
            try_cast(parts[4] as double) * {FT_PER_FL} as altitude_ft,
            {_build_degrees_sql("parts[7][:7]", "NS")} as latitude,
            {_build_degrees_sql("parts[7][8:]", "EW")} as longitude,
            if(is_truncated, 'line ends before its profiles do', null) as reject_reason
        from (select *, split(item, ':') as parts from items)
    """
    yield RowBatch(PLANS, file.connection.sql(points_query))


def _build_timestamp_sql(text: str) -> str:
    return f"try_strptime({text}, '%Y%m%d%H%M%S')"


def _build_degrees_sql(text: str, hemispheres: str) -> str:
    """Return the SQL that parses degrees, minutes, seconds and a letter, as in 0042904E."""
    digits = f"try_cast({text}[:-2] as integer)"
    return f"""
        ({digits} // 10000 + {digits} // 100 % 100 / 60 + {digits} % 100 / 3600)
        * case {text}[-1] when '{hemispheres[0]}' then 1 when '{hemispheres[1]}' then -1 end
    """


FORMAT = FileFormat("all_ft+", ("plans", "tracks"), is_all_ft, read_profiles)
