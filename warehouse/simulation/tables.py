"""Conversion of a simulated day to the input tables that a real control centre would record."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.core.arrays import to_timestamp_array
from warehouse.core.atmosphere import compute_isa_temperature_k
from warehouse.core.clearances import CLEARANCE_KIND_NAMES, ClearanceKind
from warehouse.core.jit import Floats, Ints
from warehouse.core.units import FT_PER_FL, S_PER_DAY, S_PER_HOUR, S_PER_MIN
from warehouse.simulation import flow
from warehouse.simulation.day import SimulatedDay, Simulator
from warehouse.simulation.flight_plans import TOP_OF_CLIMB, sort_plan_points
from warehouse.simulation.sectors import (
    LAYER_COUNT,
    LAYER_LIMITS_FL,
    OPEN_SECTORS,
    SCHEMES,
    SimulatedRegion,
)
from warehouse.simulation.state import REASONS, REPORT_COLUMNS

TAXI_S = 10 * S_PER_MIN
SLOT_NOTICE_S = 2 * S_PER_HOUR
FILING_NOTICE_S = (3 * S_PER_HOUR, 12 * S_PER_HOUR)
UNIT_BY_KIND = {
    ClearanceKind.SPEED: "mach",
    ClearanceKind.LEVEL: "fl",
    ClearanceKind.HEADING: "deg",
}
REPORTS_PER_BATCH = 1_000_000


class DayTableBuilder:
    """Builds one table per input kind from a `SimulatedDay`."""

    def __init__(self, simulator: Simulator, day: SimulatedDay) -> None:
        self.simulator, self.day = simulator, day
        services, network = day.services, simulator.network
        self._point_names = pa.array(network.names[day.filed_plans.nodes])
        endpoints = network.names[network.routes[services["route"]][:, [0, -1]]]
        self._flights = pa.table(
            {
                "flight_id": np.char.add(f"{day.date:%Y%m%d}-", services["callsign"]),
                **{name: services[name] for name in ("icao24", "callsign", "aircraft_type")},
                "origin": endpoints[:, 0],
                "destination": endpoints[:, 1],
            }
        )

    def iterate_track_batches(self) -> Iterator[pa.Table]:
        """Yield batches of track points, with the noise, quantisation and gaps of ADS-B."""
        settings, rng = (
            self.simulator.settings,
            self.simulator.create_rng(self.day.date, "sensors"),
        )
        for start in range(0, max(len(self.day.reports), 1), REPORTS_PER_BATCH):
            batch = self.day.reports[start : start + REPORTS_PER_BATCH]
            batch = batch[rng.random(len(batch)) >= settings.lost_report_share]
            exact = dict(zip(REPORT_COLUMNS, batch.T.astype(float), strict=True))
            north_noise, east_noise, altitude_noise, speed_noise, track_noise, rate_noise = (
                rng.standard_normal((6, len(batch)))
            )
            noise_deg = settings.position_noise_nm / 60
            east_noise /= np.cos(np.radians(exact["latitude_deg"]))
            yield self._build_flight_table(
                exact["flight"].astype(int),
                ["icao24", "callsign", "origin", "destination", "aircraft_type"],
                timestamp=to_timestamp_array(self.day.midnight_s + exact["at_s"]),
                latitude=(exact["latitude_deg"] + noise_deg * north_noise).round(5),
                longitude=(exact["longitude_deg"] + noise_deg * east_noise).round(5),
                altitude=_round_to_multiple(exact["altitude_ft"] + 12 * altitude_noise, 25),
                groundspeed=(exact["groundspeed_kt"] + speed_noise).round(),
                track=(exact["track_deg"] + 0.15 * track_noise).round(1) % 360,
                vertical_rate=_round_to_multiple(exact["vertical_rate_fpm"] + 30 * rate_noise, 64),
            )

    def build_plans(self) -> pa.Table:
        """Return the filed, regulated (for flights with a slot) and flown version of each plan."""
        day, points = self.day, self.day.filed_plans.points
        off_block_s = day.filed_plans.states["at_s"] - TAXI_S
        notice_s = self.simulator.create_rng(day.date, "filing").integers(
            *FILING_NOTICE_S, len(off_block_s)
        )
        regulated = points[day.slot_delays_s[points["flight"]] > 0]
        regulated["at_s"] += day.slot_delays_s[regulated["flight"]]
        landed_s = np.minimum(day.final_states["ended_s"], day.midnight_s + S_PER_DAY)
        versions = (
            ("filed", points, off_block_s - notice_s, off_block_s),
            ("regulated", regulated, off_block_s - SLOT_NOTICE_S, off_block_s + day.slot_delays_s),
            ("flown", sort_plan_points(day.flown_points), landed_s, day.take_offs_s - TAXI_S),
        )
        return pa.concat_tables(self._build_plan_version(*version) for version in versions)

    def _build_plan_version(
        self, version: str, points: np.ndarray, known_s: Floats, off_block_s: Floats
    ) -> pa.Table:
        """Return the rows of one plan `version`. `known_s` and `off_block_s` are per flight."""
        flights, rows = points["flight"], points["point"]
        top_names = pa.array(["TOC", "TOD", None]).take(np.clip(TOP_OF_CLIMB - rows, 0, 2))
        return self._build_flight_table(
            flights,
            ["flight_id", "callsign", "origin", "destination", "aircraft_type"],
            version=pa.repeat(version, len(points)),
            known_at=to_timestamp_array(known_s[flights].round()),
            initial_off_block_at=to_timestamp_array(
                self.day.filed_plans.states["at_s"][flights] - TAXI_S
            ),
            off_block_at=to_timestamp_array(off_block_s[flights]),
            sequence=np.arange(len(points)) - np.searchsorted(flights, flights) + 1,
            waypoint=pc.if_else(rows >= 0, self._point_names.take(np.maximum(rows, 0)), top_names),
            latitude=points["latitude_deg"].round(5),
            longitude=points["longitude_deg"].round(5),
            altitude_ft=_round_to_multiple(points["altitude_ft"], 100),
            over_at=to_timestamp_array(points["at_s"].round()),
        )

    def build_clearances(self) -> pa.Table:
        """Return the clearance log, with a ground-truth `reason` column that the loader ignores."""
        log = self.day.clearances
        kinds, values = log["kind"], log["value"]
        numbers = np.where(kinds == ClearanceKind.LEVEL, values / FT_PER_FL, values)
        points = self._point_names.take(
            np.where(kinds == ClearanceKind.DIRECT, values, 0).astype(int)
        )
        return self._build_flight_table(
            log["flight"],
            ["callsign"],
            issued_at=to_timestamp_array(log["at_s"]),
            kind=pa.array(CLEARANCE_KIND_NAMES).take(kinds),
            value=pc.if_else(
                kinds == ClearanceKind.DIRECT, points, pa.array(numbers).cast(pa.string())
            ),
            unit=pa.array(map(UNIT_BY_KIND.get, ClearanceKind)).take(kinds),
            reason=pa.array(REASONS).take(log["reason"]),
        )

    def build_weather(self) -> pa.Table:
        """Return the forecast, which differs from the actual weather."""
        *axes, cells, _ = self.day.filed_plans.scene.weather
        times_s, altitudes_ft, latitudes, longitudes = (
            axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")
        )
        east_kt, north_kt, isa_deviations_k = np.reshape(cells, (-1, 3)).T
        isa_temperatures_k = np.array(list(map(compute_isa_temperature_k, altitudes_ft)))
        return pa.table(
            {
                "valid_at": to_timestamp_array(times_s),
                "latitude": latitudes,
                "longitude": longitudes,
                "altitude_ft": altitudes_ft,
                "wind_east_kt": east_kt,
                "wind_north_kt": north_kt,
                "temperature_k": (isa_temperatures_k + isa_deviations_k).round(1),
            }
        )

    def build_configurations(self) -> pa.Table:
        """Return one row per elementary sector and period in the same open sector."""
        region, rows = self.simulator.region, []
        for column, layer in np.ndindex(region.column_count, LAYER_COUNT):
            from_s = self.day.midnight_s
            for open_sector, hours in groupby(SCHEMES[self.day.schemes[:, column], layer]):
                to_s = from_s + S_PER_HOUR * len(list(hours))
                names = (
                    region.format_sector_name(column, open_sector),
                    region.format_sector_name(column, layer),
                )
                rows.append((*names, from_s, to_s))
                from_s = to_s
        open_ids, sector_ids, *period_s = zip(*rows, strict=True)
        period = _build_validity_columns(*np.array(period_s))
        return pa.table({"open_sector_id": open_ids, "sector_id": sector_ids, **period})

    def build_conflicts(self) -> pa.Table:
        """Return the ground truth: each conflict in the sectors, its load and its outcome."""
        log, region = self.day.conflicts, self.simulator.region
        sectors = [divmod(sector, LAYER_COUNT) for sector in log["sector"]]
        return self._build_flight_table(
            log["flight"],
            ["callsign"],
            other_callsign=self._flights["callsign"].take(log["intruder"]),
            sector_id=pa.array(
                [region.format_sector_name(*sector) for sector in sectors], pa.string()
            ),
            due_at=to_timestamp_array(log["at_s"]),
            starts_at=to_timestamp_array(log["starts_s"]),
            **{name: log[name].copy() for name in ("lateral_nm", "load", "miss_chance")},
            is_missed=log["is_missed"] == 1,
        )

    def _build_flight_table(
        self, flights: Ints, attribute_names: list[str], **columns: object
    ) -> pa.Table:
        """Return a table of the named attributes of `flights`, followed by `columns`."""
        attributes = self._flights.select(attribute_names).take(flights)
        return pa.table({**dict(zip(attribute_names, attributes.columns, strict=True)), **columns})


def build_sectors(region: SimulatedRegion, from_s: float, to_s: float) -> pa.Table:
    """Return the elementary sectors of `region`, valid from `from_s` to `to_s`."""
    rows = [
        {
            "sector": region.format_sector_name(column, layer),
            "unit": region.format_unit_name(column),
            "fl_min": LAYER_LIMITS_FL[layer],
            "fl_max": LAYER_LIMITS_FL[layer + 1],
            "wkt": region.format_column_wkt(column),
        }
        for column, layer in np.ndindex(region.column_count, LAYER_COUNT)
    ]
    return _build_table_with_validity(rows, from_s, to_s)


def build_capacities(
    region: SimulatedRegion, entries_per_hour: int, from_s: float, to_s: float
) -> pa.Table:
    """Return the capacity of every possible open sector of `region`, from `from_s` to `to_s`."""
    rows = [
        {
            "sector_id": region.format_sector_name(column, open_sector),
            "window_min": flow.COUNT_STEP_MIN * flow.STEPS_PER_WINDOW,
            "step_min": flow.COUNT_STEP_MIN,
            "max_entries": entries_per_hour,
        }
        for column, open_sector in np.ndindex(region.column_count, len(OPEN_SECTORS))
    ]
    return _build_table_with_validity(rows, from_s, to_s)


def _build_table_with_validity(rows: list[dict], from_s: float, to_s: float) -> pa.Table:
    columns = pa.Table.from_pylist(rows).to_pydict()
    return pa.table(
        {**columns, **_build_validity_columns(np.full(len(rows), from_s), np.full(len(rows), to_s))}
    )


def _build_validity_columns(from_s: Floats, to_s: Floats) -> dict[str, pa.Array]:
    return {"valid_from": to_timestamp_array(from_s), "valid_to": to_timestamp_array(to_s)}


def _round_to_multiple(values: Floats, step: float) -> Floats:
    return (values / step).round() * step + 0.0  # adding zero turns -0.0 into 0.0
