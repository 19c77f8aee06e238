"""Checks that a new source of demand does not hide another without the user knowing.

`marts.demand_visits` counts one source a day: loaded demand, or else plans, or else tracks. The
sources name flights differently, so mixing them would count flights twice. Demand that is loaded
with `--demand-mode add` is counted on top.
"""

from warehouse.errors import SectorwiseError
from warehouse.readers.options import LoadOptions
from warehouse.readers.schedules import TRAFFIC_TABLES
from warehouse.store.database import Connection

MIN_REPLACEMENT_SHARE = 0.5
"""Loaded demand with under this share of the flights that it would hide is probably an addition."""
MIN_PLANNED_SHARE = 0.9
"""Plans for at least this share of a day's tracked aircraft describe the same traffic."""


def check_demand_sources(
    connection: Connection, options: LoadOptions, first_load_id: int
) -> list[str]:
    """Return warnings about the sources that are hidden on the days of the new loads.

    Refuse new demand that would hide far more flights, unless `options.demand_mode` is given.
    """
    demand_warnings, plan_warnings = [], []
    for day, demand_count, plan_count, aircraft_count in _count_flights(connection, first_load_id):
        hidden_count = plan_count or aircraft_count
        hidden_source = (
            f"{hidden_count:,} {'planned flights' if plan_count else 'tracked aircraft'}"
        )
        if demand_count and hidden_count and options.demand_mode is None:
            if options.kind == "demand" and demand_count < MIN_REPLACEMENT_SHARE * hidden_count:
                raise SectorwiseError(
                    f"Nothing was loaded: on {day}, {demand_count:,} flights of loaded demand "
                    f"would be counted in place of {hidden_source}. Give `--demand-mode add` to "
                    "count both, or `--demand-mode replace` if the file is the whole demand."
                )
            demand_warnings.append(
                f"On {day}, the demand is the {demand_count:,} flights loaded as demand, and not "
                f"the {hidden_source}. To count both, load the demand with `--demand-mode add`."
            )
        elif not demand_count and 0 < plan_count < MIN_PLANNED_SHARE * aircraft_count:
            plan_warnings.append(
                f"On {day}, the demand is the {plan_count:,} planned flights, and not the "
                f"{aircraft_count:,} tracked aircraft."
            )
    return [
        warnings[0] + f" The same holds on {len(warnings) - 1:,} more days." * (len(warnings) > 1)
        for warnings in (demand_warnings, plan_warnings)
        if warnings
    ]


def _count_flights(connection: Connection, first_load_id: int) -> list[tuple[str, int, int, int]]:
    """Return each day on which a new load meets another source, with the flights of each source.

    The counts are of loaded demand, of plans and of tracked aircraft. A flight counts on its first
    day.
    """
    if not connection.execute(
        "(from raw.demand limit 1) union all by name (from raw.plan_points limit 1)"
    ).fetchall():
        return []
    new_days = " union ".join(
        f"select distinct day from {table} where load_id >= {first_load_id}"
        for table in TRAFFIC_TABLES
    )
    flight_counts = """
        select day, count(*) as flight_count
        from (
            select min(day) as day from {rows}
            and day between (select min(day) - 1 from new_days) and (select max(day) from new_days)
            group by flight_id
        )
        where day in (from new_days) group by day
    """
    return connection.execute(f"""
        with new_days as materialized ({new_days}),
        demand as ({flight_counts.format(rows="raw.demand where not is_additional")}),
        plans as ({flight_counts.format(rows="raw.plan_points where true")}),
        tracks as (
            select day, count(distinct coalesce(icao24, aircraft_key)) as flight_count
            from raw.track_points
            where day in (select day from demand union select day from plans) group by day
        )
        select
            day::varchar, coalesce(demand.flight_count, 0), coalesce(plans.flight_count, 0),
            coalesce(tracks.flight_count, 0)
        from new_days
        left join demand using (day) left join plans using (day) left join tracks using (day)
        order by day
    """).fetchall()
