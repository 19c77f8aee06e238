"""Reads the traffic to predict: as known at an issue time, or for a whole day with hindsight.

Both readers take the plan in force from `intermediate.int_plan_revisions`. The marts' tracks and
plan matches use later reports, so `read_traffic_as_of` reads its reports from staging.
"""

from dataclasses import dataclass
from datetime import date, datetime, time

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.core.epoch import to_epoch_s
from warehouse.core.jump_filter import drop_position_jumps
from warehouse.core.prediction.predictor import Flights, TrajectoryPredictor
from warehouse.core.sectors import Airspace
from warehouse.core.simplification import simplify_tracks
from warehouse.core.units import S_PER_DAY, S_PER_MIN
from warehouse.core.weather import Weather, create_still_air
from warehouse.errors import SectorwiseError
from warehouse.settings import Settings
from warehouse.store.airspaces import read_airspace
from warehouse.store.database import Connection, fetch_scalar
from warehouse.store.predictors import predictor_for
from warehouse.store.workspace import Workspace

PSEUDO_WAYPOINTS = ("TOC", "TOD")
"""Plans name the tops of climb and descent, but a clearance can only give their position."""

AS_OF_TABLES_SQL = """
    set variable now = timestamp '{issued_at}';
    set variable since = getvariable('now') - to_seconds({look_back_s});

    -- These drop reasons depend on later reports; the others use earlier reports only.
    create temp view reports as
    from staging.stg_track_points
    where recorded_at between getvariable('since') and getvariable('now')
        and (drop_reason is null or drop_reason in ('spike', 'taxi', 'duplicate_identity'));

    -- A flown profile is never in force. Once known it ends its flight, but is still matched, so
    -- that the flight's track cannot take another plan.
    create temp table plans as
    from (
        from intermediate.int_plan_revisions
        where day between getvariable('now')::date - 1 and getvariable('now')::date + 1
            and (
                valid_from <= getvariable('now') and getvariable('now') < valid_to
                or version = 'flown' and known_at <= getvariable('now')
            )
        qualify row_number() over (
            partition by plan_flight_id order by version = 'flown' desc, known_at desc
        ) = 1
    )
    where starts_at <= getvariable('now') + to_seconds({span_s})
        and ends_at >= getvariable('since');

    create temp table tracks as
    with callsigns as (
        select
            aircraft_id, callsign, max(recorded_at) as last_seen_at,
            arg_max(columns('^(origin|destination|aircraft_type|provenance)$'), recorded_at)
        from reports
        group by aircraft_id, callsign
    )

    select
        *,
        row_number() over (order by aircraft_id, callsign) as track_id,
        last_seen_at as first_seen_at,
        last_seen_at as priority,
        max(last_seen_at) over aircraft as seen_at,
        row_number() over (aircraft order by callsign is null, last_seen_at desc) = 1 as is_latest
    from callsigns
    window aircraft as (partition by aircraft_id)
    qualify callsign is not null or is_latest;

    create temp table identities as
    select
        coalesce(plans.plan_flight_id, aircraft_id) as flight_id,
        coalesce(tracks.callsign, plans.callsign, aircraft_id, plans.plan_flight_id) as callsign,
        coalesce(plans.aircraft_type, tracks.aircraft_type) as aircraft_type,
        aircraft_id, seen_at, plans.plan_flight_id, version, known_at,
        tracks.provenance as track_provenance, plans.provenance as plan_provenance
    from tracks
    left join intermediate.match_plans('plans', 'tracks', {match_margin_s}) as matches
        using (track_id)
    full join plans on matches.plan_flight_id = plans.plan_flight_id
    -- A flight has ended once its aircraft has another callsign, or its flown profile is known.
    where is_latest is not false and version is distinct from 'flown'
"""
LAST_REPORTS_QUERY = """
    select
        flight_id, identities.aircraft_type, recorded_at, latitude_deg, longitude_deg, altitude_ft,
        groundspeed_kt, track_deg, vertical_rate_fpm
    from reports inner join identities using (aircraft_id)
    where recorded_at >= seen_at - to_seconds({history_s})
        and (version is not null or seen_at >= getvariable('now') - to_seconds({stale_after_s}))
    order by flight_id, recorded_at
"""
RECENT_REPORTS_QUERY = """
    select
        coalesce(flight_id, aircraft_id) as flight_id, reports.callsign, origin, destination,
        recorded_at, latitude_deg, longitude_deg, altitude_ft,
        groundspeed_kt, track_deg, vertical_rate_fpm
    from reports left join identities using (aircraft_id)
    where recorded_at >= getvariable('now') - to_seconds({recent_s})
    order by flight_id, recorded_at
"""
HAS_UNPLANNED_QUERY = "select count(*) > 0 from identities where version is null"
AS_OF_PLAN_POINTS_QUERY = """
    with coverage as (
        select
            floor(2 * latitude_deg) as y, floor(2 * longitude_deg) as x, min(altitude_ft) as low_ft
        from reports group by all
    ),

    points as (
        select
            plan_points.*,
            -- An unseen flight cannot have reached a cell in which other flights are reported.
            epoch(getvariable('now') - min(over_at) filter (
                seen_at is null and altitude_ft >= low_ft - 2000
            ) over (partition by plan_points.flight_id)) as overdue_s
        from marts.plan_points
        inner join identities
            on plan_points.flight_id = plan_flight_id and plan_points.version = identities.version
            and plan_points.known_at is not distinct from identities.known_at
        left join coverage on y = floor(2 * latitude_deg) and x = floor(2 * longitude_deg)
        where day between getvariable('now')::date - 1 and getvariable('now')::date + 1
    )

    select
        flight_id, aircraft_type, sequence, waypoint, latitude_deg, longitude_deg, altitude_ft,
        over_at as planned_at,
        over_at + to_seconds(if(overdue_s > 0, overdue_s + {overdue_wait_s}, 0)) as over_at
    from points
    where coalesce(overdue_s <= {max_overdue_s}, true)
    order by flight_id, sequence
"""

DAY_IDENTITIES_SQL = """
    create temp table identities as
    with planned as (
        select
            plan_flight_id as flight_id, callsign, aircraft_type, plan_flight_id, version, known_at,
            provenance as plan_provenance, starts_at, ends_at
        from intermediate.int_plan_revisions
        where day between $day - 1 and $day and is_final and point_count > 1
    ),

    tracked as (
        select
            flight_id, callsign, aircraft_type, provenance as track_provenance,
            first_seen_at as starts_at, last_seen_at as ends_at
        from marts.flights where source = 'track' and plan_flight_id is null
    )

    select
        flight_id, coalesce(callsign, flight_id) as callsign, aircraft_type,
        null::varchar as aircraft_id, null::timestamp as seen_at, plan_flight_id, version, known_at,
        track_provenance, plan_provenance
    from (from planned union all by name from tracked)
    where starts_at < $day + 1 and ends_at >= $day
    qualify sum(epoch(ends_at - starts_at)) over (order by starts_at, flight_id) <= $hours * 3600
"""
DAY_PLAN_POINTS_QUERY = """
    select
        points.flight_id, points.aircraft_type, sequence, waypoint,
        latitude_deg, longitude_deg, altitude_ft, over_at
    from marts.plan_points as points
    inner join identities
        on points.flight_id = plan_flight_id and points.version = identities.version
        and points.known_at is not distinct from identities.known_at
    where day between $day - 1 and $day
"""
DAY_TRACK_POINTS_QUERY = """
    select
        flight_id, aircraft_type, epoch_ms(recorded_at) as sequence, null::varchar as waypoint,
        latitude_deg, longitude_deg, altitude_ft, recorded_at as over_at
    from marts.track_points as points inner join identities using (flight_id)
    where points.day between $day - 1 and $day + 1 and version is null
    qualify count(*) over (partition by flight_id) > 1
    order by flight_id, recorded_at
"""
IDENTITIES_QUERY = "select * exclude (known_at) from identities"


@dataclass(frozen=True, kw_only=True)
class TrafficScenario:
    """Flights that are ready to be predicted, with their identities, plans and airspace."""

    day: date
    flights: Flights
    identities: pa.Table
    """By flight: flight_id, callsign, aircraft_type, track_provenance and plan_provenance;
    plan_flight_id and version if it has a plan; and aircraft_id and seen_at if it was reported
    before the issue time."""
    plan_points: pa.Table
    """The rows that `flights.plan_rows` indexes."""
    airspace: Airspace
    sector_provenance: frozenset[str] = frozenset()
    recent_reports: pa.Table | None = None
    """The reports of the last `imitation.recent_min`, if requested and a flight has no plan."""

    @property
    def has_plans(self) -> bool:
        """Whether `plan_points` has any row."""
        return len(self.plan_points) > 0

    @property
    def has_sectors(self) -> bool:
        """Whether any sector is open during the scenario."""
        return len(self.airspace.volumes.rows) > 0

    @property
    def flight_provenance(self) -> frozenset[str]:
        """The distinct provenance values of the flights' tracks and plans."""
        return frozenset(
            value
            for column in ("track_provenance", "plan_provenance")
            for value in self.identities[column].drop_null().unique().to_pylist()
        )

    @property
    def provenance(self) -> frozenset[str]:
        """The distinct provenance values of the flights and the sectors."""
        return self.flight_provenance | self.sector_provenance

    def list_waypoint_names(self) -> list[str | None]:
        """Return the fix name of each of the scene's waypoints, or None if it has none."""
        rows = self.flights.plan_rows
        names = self.plan_points["waypoint"].take(pa.array(rows, mask=rows < 0)).to_pylist()
        return [None if name in PSEUDO_WAYPOINTS else name for name in names]


class NoTrafficError(SectorwiseError):
    """No flight is tracked or planned at the requested time or on the requested day."""

    def __init__(self, period: datetime | date) -> None:
        if isinstance(period, datetime):
            problem = f"No flight is seen or planned at {period:%Y-%m-%d %H:%M} UTC"
        else:
            problem = f"No flight is planned or tracked on {period}"
        super().__init__(f"{problem}; `sectorwise status` lists the days that are loaded.")
        self.period = period

    def __reduce__(self) -> tuple[type, tuple[datetime | date]]:
        return type(self), (self.period,)


def read_traffic_as_of(
    workspace: Workspace,
    issued_at: datetime,
    predictor: TrajectoryPredictor | None = None,
    *,
    with_recent_reports: bool = False,
) -> TrafficScenario:
    """Read each flight's last reports and plan in force, using nothing known after `issued_at`.

    `issued_at` is in UTC. The scenario covers `forecast.horizon_min` plus `forecast.run_out_min`.
    Pass the day's `predictor` to avoid rebuilding it for each issue time.
    """
    settings = workspace.settings
    predictor = predictor or predictor_for(workspace, issued_at.date())
    issued_s = to_epoch_s(issued_at)
    span_s = (settings.forecast.horizon_min + settings.forecast.run_out_min) * S_PER_MIN
    parameters = {
        "issued_at": issued_at,
        "span_s": span_s,
        "look_back_s": settings.forecast.look_back_min * S_PER_MIN,
        "match_margin_s": settings.plans.match_margin_min * S_PER_MIN,
        "history_s": predictor.settings.history_s + settings.tracks.max_gap_s,
        "stale_after_s": predictor.settings.stale_after_s,
        "overdue_wait_s": settings.forecast.overdue_wait_min * S_PER_MIN,
        "max_overdue_s": settings.forecast.given_up_after_min * S_PER_MIN,
        "recent_s": settings.imitation.recent_min * S_PER_MIN,
    }
    recent_reports = None
    with workspace.connect() as connection:
        connection.execute(AS_OF_TABLES_SQL.format(**parameters))
        last_reports, plan_points, identities = (
            connection.sql(query.format(**parameters)).to_arrow_table()
            for query in (LAST_REPORTS_QUERY, AS_OF_PLAN_POINTS_QUERY, IDENTITIES_QUERY)
        )
        if with_recent_reports and fetch_scalar(connection, HAS_UNPLANNED_QUERY):
            reports = connection.sql(RECENT_REPORTS_QUERY.format(**parameters)).to_arrow_table()
            recent_reports = drop_position_jumps(reports, settings.tracks)
        start_s, horizon_s, run_out_s = compute_forecast_window(
            settings, issued_at, has_plans=len(plan_points) > 0
        )
        airspace = read_airspace(connection, start_s, start_s + horizon_s + run_out_s)
        sector_provenance = _read_sector_provenance(connection)

    if not settings.forecast.weather_is_forecast:
        weather = _truncate_weather(predictor.weather, issued_s)
        predictor = TrajectoryPredictor(predictor.settings, predictor.fleet, weather)
    last_reports = drop_position_jumps(last_reports, settings.tracks)
    flights = predictor.prepare(plan_points, last_reports, issued_s)
    if not len(flights.states):
        raise NoTrafficError(issued_at)
    return TrafficScenario(
        day=issued_at.date(),
        flights=flights,
        identities=_align_identities(identities, flights),
        plan_points=plan_points,
        airspace=airspace,
        sector_provenance=sector_provenance,
        recent_reports=recent_reports,
    )


def compute_forecast_window(
    settings: Settings, issued_at: datetime, *, has_plans: bool
) -> tuple[float, float, float]:
    """Return the first grid time from `issued_at` on, the horizon and the run-out, in seconds."""
    step_s, forecast = settings.tracks.resample_step_s, settings.forecast
    start_s = float(np.ceil(to_epoch_s(issued_at) / step_s) * step_s)
    horizon_min = forecast.horizon_min
    if not has_plans:
        horizon_min = min(horizon_min, forecast.tracks_only_horizon_min)
    return start_s, horizon_min * S_PER_MIN, forecast.run_out_min * S_PER_MIN


def read_traffic_for_day(
    workspace: Workspace,
    day: date,
    *,
    max_flight_hours: float,
    track_tolerance_nm: float,
    track_tolerance_ft: float,
) -> TrafficScenario:
    """Read the flights that are airborne on `day`, earliest first, up to `max_flight_hours`.

    Each flies the whole of its final plan, or else its track simplified to the two tolerances.
    """
    predictor, midnight_s = predictor_for(workspace, day), to_epoch_s(datetime.combine(day, time()))
    with workspace.connect() as connection:
        connection.execute(DAY_IDENTITIES_SQL, {"day": day, "hours": max_flight_hours})
        plan_points, track_points = (
            connection.sql(query, params={"day": day}).to_arrow_table()
            for query in (DAY_PLAN_POINTS_QUERY, DAY_TRACK_POINTS_QUERY)
        )
        identities = connection.sql(IDENTITIES_QUERY).to_arrow_table()
        airspace = read_airspace(connection, midnight_s - S_PER_DAY, midnight_s + 2 * S_PER_DAY)
        sector_provenance = _read_sector_provenance(connection)
    if len(track_points):
        routes = simplify_tracks(track_points, track_tolerance_nm, track_tolerance_ft)
        plan_points = pa.concat_tables([plan_points, routes], promote_options="permissive")
    if not len(plan_points) or not len((flights := predictor.prepare(plan_points)).states):
        raise NoTrafficError(day)
    return TrafficScenario(
        day=day,
        flights=flights,
        identities=_align_identities(identities, flights),
        plan_points=plan_points,
        airspace=airspace,
        sector_provenance=sector_provenance,
    )


def _read_sector_provenance(connection: Connection) -> frozenset[str]:
    rows = connection.execute("select distinct provenance from staging.stg_sector_volumes")
    return frozenset(provenance for (provenance,) in rows.fetchall())


def _align_identities(identities: pa.Table, flights: Flights) -> pa.Table:
    return identities.take(pc.index_in(flights.flight_ids, identities["flight_id"]))


def _truncate_weather(weather: Weather, until_s: float) -> Weather:
    is_past = weather.times_s <= until_s
    if not is_past.any():
        return create_still_air()
    return weather._replace(times_s=weather.times_s[is_past], cells=weather.cells[is_past])
