"""Expands capacities and configurations that recur by weekday or time of day into dated rows."""

from warehouse.readers.layouts import InputLayout
from warehouse.readers.weekdays import ALL_WEEKDAYS
from warehouse.store.database import Connection

IS_RECURRING = "(weekdays is not null or daily_from is not null or daily_to is not null)"
MARGIN_DAYS = 2
"""Rules are also expanded this far around the traffic, for delays and for local dates."""
TRAFFIC_TABLES = ("raw.track_points", "raw.plan_points", "raw.demand")


def has_schedules(connection: Connection, layout: InputLayout) -> bool:
    """Return whether any recurring rows of `layout` are loaded."""
    table = layout.schedule_table
    return bool(table and connection.execute(f"from raw.{table} limit 1").fetchall())


def expand_schedules(connection: Connection, layout: InputLayout) -> None:
    """Replace the dated rows of the layout's schedules with those for the days that have traffic.

    A file that has any recurring row is stored whole in the schedule table, so all the dated rows
    with its `load_id` are expansions.
    """
    schedules = f"raw.{layout.schedule_table}"
    for schema in ("raw", "inactive"):
        connection.execute(f"""
            delete from {schema}.{layout.table} where load_id in (select load_id from {schedules})
        """)
    traffic_days = " union ".join(f"select distinct day from {table}" for table in TRAFFIC_TABLES)
    columns = ", ".join(connection.table(f"raw.{layout.table}").columns)
    connection.execute(f"""
        insert into raw.{layout.table}
        with days as (
            select distinct day + offset_days::integer as day
            from ({traffic_days}), range(-{MARGIN_DAYS}, {MARGIN_DAYS + 1}) as offsets (offset_days)
        ),
        rules as (
            select * replace (
                coalesce(daily_from, '00:00') as daily_from, coalesce(daily_to, '24:00') as daily_to
            )
            from {schedules} where {IS_RECURRING}
        ),
        periods as (
            select rules.* replace (
                greatest(valid_from, timezone(time_zone, day + daily_from)::timestamp)
                    as valid_from,
                -- A period that does not end after it starts ends on the next day.
                least(
                    valid_to,
                    timezone(time_zone, day + (daily_to <= daily_from)::integer + daily_to)
                        ::timestamp
                ) as valid_to
            )
            from rules, days
            where contains(coalesce(weekdays, '{ALL_WEEKDAYS}'), isodow(day)::varchar)
        )
        select {columns} from periods where valid_from < valid_to
        union
        select {columns} from {schedules} where not {IS_RECURRING}
        order by all
    """)
