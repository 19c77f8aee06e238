"""Refuses tables whose values are all in range but appear to be in other units or axis order."""

from warehouse.core.units import M_PER_FT, M_PER_NM, MPS_PER_FPM, S_PER_HOUR, S_PER_MIN
from warehouse.readers.ambiguity import SAMPLE_ROW_COUNT
from warehouse.readers.errors import MappingRequiredError
from warehouse.readers.layouts import PLANS, SECTORS, TRACKS, InputLayout
from warehouse.readers.values import UNIT_FACTORS
from warehouse.settings.loading import ColumnMapping
from warehouse.store.database import Connection, fetch_scalar

MAX_CRUISE_ALTITUDE_M = 16_000
MAX_FLIGHT_LEVEL = 660
MIN_STEP_COUNT = 10
"""Reported speeds are compared with the movement only if there are this many steps."""
_NM_PER_DEG = 111_195 / M_PER_NM
_FLIGHT_KEYS = {TRACKS: "icao24, aircraft_key", PLANS: "flight_id, version, known_at"}


def refuse_implausible_rows(
    connection: Connection, layout: InputLayout, mapping: ColumnMapping
) -> None:
    """Check the first staged rows of `layout`. What `mapping` states explicitly is trusted."""
    if layout is not SECTORS and "latitude" not in layout.accepted_names:
        return
    connection.execute(f"""
        create or replace temp table sample as from staged_{layout.table} limit {SAMPLE_ROW_COUNT}
    """)
    if layout is not SECTORS:
        _create_steps_table(connection, layout)
    if mapping.swap_axes is None and _has_swapped_axes(connection, layout):
        raise MappingRequiredError(
            "its latitudes and longitudes look swapped",
            "swap_axes = true, or false if they are not",
        )
    if layout is not SECTORS:
        _refuse_other_units(connection, layout, mapping)


def _create_steps_table(connection: Connection, layout: InputLayout) -> None:
    """Create `steps`: each sampled row, with the movement since its flight's previous row."""
    reported_columns = (
        "groundspeed_kt, track_deg, vertical_rate_fpm"
        if layout is TRACKS
        else "null::double as groundspeed_kt, null::double as vertical_rate_fpm"
    )
    connection.execute(f"""
        create or replace temp table steps as
        select
            latitude_deg, longitude_deg, altitude_ft, {reported_columns},
            latitude_deg - lag(latitude_deg) over flight as north_deg,
            longitude_deg - lag(longitude_deg) over flight as east_deg,
            altitude_ft - lag(altitude_ft) over flight as climb_ft,
            if(
                {layout in _FLIGHT_KEYS},
                nullif(epoch({layout.date_column} - lag({layout.date_column}) over flight), 0),
                null
            ) as elapsed_s,
            sqrt(north_deg ^ 2 + (east_deg * cos(radians(latitude_deg))) ^ 2)
                * {_NM_PER_DEG * S_PER_HOUR} / elapsed_s as measured_speed_kt
        from sample where reject_reason is null
        window flight as (
            partition by {_FLIGHT_KEYS.get(layout, "load_id")} order by {layout.date_column}
        )
    """)


def _refuse_other_units(
    connection: Connection, layout: InputLayout, mapping: ColumnMapping
) -> None:
    """Refuse the rows with one `units` setting that covers every column that needs one."""
    altitude_name = next(
        field.name for field in layout.fields if field.stored_name == "altitude_ft"
    )
    stated_unit = mapping.units.get(altitude_name)
    inferred_unit = None if stated_unit else _infer_altitude_unit(connection)
    units = {altitude_name: inferred_unit}
    if layout is TRACKS:
        is_metric = "m" in (stated_unit, inferred_unit)
        ft_per_unit = UNIT_FACTORS["ft"][inferred_unit or "ft"]
        units["groundspeed"] = _infer_speed_unit(connection, is_metric, ft_per_unit)
        units["vertical_rate"] = _infer_vertical_rate_unit(connection, is_metric, ft_per_unit)
    unstated_units = {
        name: unit for name, unit in units.items() if unit and name not in mapping.units
    }
    if unstated_units:
        unit_names = {"m": "metres", "fl": "flight levels"}
        findings = (
            f"{name} in {unit_names.get(unit, unit)}" for name, unit in unstated_units.items()
        )
        settings = (f'{name} = "{unit}"' for name, unit in (mapping.units | unstated_units).items())
        raise MappingRequiredError(
            f"it appears to have {', '.join(findings)}",
            f"units = {{{', '.join(settings)}}} (or the true units, which may be "
            '"ft", "kt" and "ft/min")',
        )


def _infer_altitude_unit(connection: Connection) -> str | None:
    """Return `m` or `fl` if the altitudes are implausible as feet.

    Flights cruise at whole thousands of feet, transponders report in steps of 25 ft, and jets do
    not fly fast when low. A few outliers do not count.
    """
    level_m, increment_m = 1000 * M_PER_FT, 25 * M_PER_FT
    return fetch_scalar(
        connection,
        f"""
        with rows as (
            select
                altitude_ft as altitude, coalesce(groundspeed_kt, measured_speed_kt) as speed_kt,
                greatest(groundspeed_kt, measured_speed_kt) as max_speed_kt
            from steps where altitude_ft > 0
        ),
        high_rows as (
            select
                *,
                abs(altitude - round(altitude / {level_m}) * {level_m}) < 1 and altitude % 25 != 0
                    as is_metric_level,
                abs(altitude - round(altitude / {increment_m}) * {increment_m}) < 0.011
                    and altitude % 1 != 0 as is_metric_increment
            from rows where altitude > 1500
        )
        select case
            when (
                select quantile_disc(altitude, 0.9) < {MAX_CRUISE_ALTITUDE_M} and (
                    avg(is_metric_level::integer) > 0.25
                    or avg(is_metric_increment::integer) > 0.5
                    or quantile_disc(altitude, 0.98) < {MAX_CRUISE_ALTITUDE_M}
                        and count(distinct altitude) filter (speed_kt > 400) > 20
                        and avg((speed_kt > 400)::integer) > 0.5 and median(altitude) > 8000
                )
                from high_rows
            ) then 'm'
            when (
                select quantile_disc(altitude, 0.98) <= {MAX_FLIGHT_LEVEL}
                    and avg((max_speed_kt between 250 and 700)::integer) > 0.25
                from rows
            ) then 'fl'
        end
        """,
    )


def _infer_speed_unit(connection: Connection, is_metric: bool, ft_per_unit: float) -> str | None:
    """Return `m/s` or `km/h` if the reported ground speeds are implausible as knots."""
    ((step_count, ratio, cruise_speed),) = connection.execute(f"""
        select
            count(measured_speed_kt / groundspeed_kt), median(measured_speed_kt / groundspeed_kt),
            median(groundspeed_kt) filter (altitude_ft * {ft_per_unit} > 28000)
        from steps where groundspeed_kt > 20 and measured_speed_kt is distinct from 0
    """).fetchall()
    if step_count >= MIN_STEP_COUNT:
        factors = UNIT_FACTORS["kt"]
        return next(
            (unit for unit in ("m/s", "km/h") if abs(ratio / factors[unit] - 1) < 0.06), None
        )
    # A snapshot has no movement, but nothing cruises this high at under 300 or over 650 kt.
    if is_metric and cruise_speed and not 300 < cruise_speed < 650:
        return "m/s" if cruise_speed <= 300 else "km/h"
    return None


def _infer_vertical_rate_unit(
    connection: Connection, is_metric: bool, ft_per_unit: float
) -> str | None:
    """Return `m/s` if the reported vertical rates are implausible as feet a minute."""
    ((step_count, ratio, rate_count, high_rate),) = connection.execute(f"""
        select
            count(elapsed_s) filter (abs(vertical_rate_fpm) > 2 and abs(climb_ft) > 0),
            median(climb_ft * {ft_per_unit * S_PER_MIN} / elapsed_s / vertical_rate_fpm)
                filter (abs(vertical_rate_fpm) > 2 and abs(climb_ft) > 0),
            count(*), quantile_disc(abs(vertical_rate_fpm), 0.95)
        from steps where vertical_rate_fpm != 0
    """).fetchall()
    # Transponders report in steps of 64 ft/min.
    if not rate_count or high_rate >= 60:
        return None
    if step_count >= MIN_STEP_COUNT:
        return "m/s" if 0.5 < ratio * MPS_PER_FPM < 2 or is_metric else None
    return "m/s" if is_metric else None


def _has_swapped_axes(connection: Connection, layout: InputLayout) -> bool:
    if layout is SECTORS:
        return _intersects_only_when_swapped(connection, "raw.track_points", "sample")
    return _has_latitude_overflow(connection) or (
        layout is TRACKS
        and (
            _has_mirrored_movement(connection)
            or _intersects_only_when_swapped(connection, "sample", "raw.sector_volumes")
        )
    )


def _has_latitude_overflow(connection: Connection) -> bool:
    return fetch_scalar(
        connection,
        """
        select avg((abs(latitude_deg) between 90.001 and 180)::integer) > 0.25
            and count(*) filter (abs(latitude_deg) > 90) > 1 and max(abs(longitude_deg)) <= 90
        from sample
        """,
    )


def _has_mirrored_movement(connection: Connection) -> bool:
    """Return whether the reported tracks follow the positions only with the axes exchanged."""
    return fetch_scalar(
        connection,
        f"""
        select count(*) >= {MIN_STEP_COUNT}
            and avg(cos(atan2(north_deg * cos(radians(longitude_deg)), east_deg) - track_rad))
                > 0.97
            and avg(cos(atan2(east_deg * cos(radians(latitude_deg)), north_deg) - track_rad)) < 0.8
        from (select *, radians(track_deg) as track_rad from steps)
        where abs(north_deg) + abs(east_deg) between 1e-3 and 1 and track_deg is not null
        """,
    )


def _intersects_only_when_swapped(
    connection: Connection, points_table: str, sectors_table: str
) -> bool:
    """Return whether the points miss every sector, but mostly lie in one once swapped."""
    wkts = fetch_scalar(
        connection, f"select list(distinct wkt) filter (wkt is not null) from {sectors_table}"
    )
    if not wkts:
        return False
    positions = connection.execute(f"""
        select distinct round(longitude_deg, 1), round(latitude_deg, 1)
        from (
            from {points_table} where longitude_deg + latitude_deg is not null
            limit {SAMPLE_ROW_COUNT}
        )
    """).fetchall()
    if not positions:
        return False
    import shapely

    # Bounding boxes and a margin, so that points that are merely near a sector count.
    boxes = shapely.STRtree(shapely.envelope(shapely.from_wkt(wkts)))
    match_count, swapped_match_count = (
        len(
            set(
                boxes.query(
                    shapely.points([position[::step] for position in positions]), "dwithin", 1
                )[0]
            )
        )
        for step in (1, -1)
    )
    return match_count == 0 and swapped_match_count > len(positions) / 2
