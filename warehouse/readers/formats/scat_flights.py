"""A flight of the Swedish Civil Air Traffic Control dataset: its plots, routes and clearances."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from warehouse.core.units import FT_PER_FL, MPS_PER_KT
from warehouse.readers.batches import RowBatch
from warehouse.readers.errors import report_structure_errors
from warehouse.readers.formats.base import FileFormat
from warehouse.readers.layouts import CLEARANCES, PLANS, TRACKS
from warehouse.readers.source import InputFile
from warehouse.readers.tables.base import Record, create_records_relation
from warehouse.store.database import Connection

type JsonObject = dict[str, Any]

KINDS = ("tracks", "plans", "clearances")
FT_PER_UNIT = {"F": FT_PER_FL, "A": 1}
UNIT_NAMES = {"F": "fl", "A": "ft", "KNOT": "kt", "MACH": "mach"}
# The keys of each kind's value and unit in a clearance record.
CLEARANCE_KEYS = {
    "level": ("cfl", "cfl_unit"),
    "speed": ("assigned_speed_val", "assigned_speed_unit"),
    "heading": ("assigned_heading_val", ""),
}
NAMED_FIX_KINDS = ("RP", "AIRPORT", "TOC", "TOD")
# A direct is written into the route as the aircraft's position, then DCT and a named point.
DIRECT_PATTERN = re.compile(r"(\d{4}[NS]\d{5}[EW])\S* DCT ([A-Z][A-Z0-9]*)")


def is_scat_flight(file: InputFile) -> bool:
    """Return whether `file` is a JSON object with the keys of a SCAT flight."""
    is_object = file.head.lstrip().startswith("{")
    return is_object and bool(
        re.search(r'"(centre_ctrl|fpl_base|I062/105|fix_kind)"\s*:', file.head)
    )


def read_flight(file: InputFile) -> Iterator[RowBatch]:
    """Yield the tracks, plans and clearances of the flight in `file`."""
    return parse_flights(file.connection, [file.read_text()])


def parse_flights(connection: Connection, texts: Iterable[str]) -> Iterator[RowBatch]:
    """Yield the tracks, plans and clearances of the flights in the JSON `texts`."""
    records_by_kind: dict[str, list[Record]] = defaultdict(list)
    for text in texts:
        with report_structure_errors("a SCAT flight"):
            flight = json.loads(text)
            records_by_kind["tracks"] += _generate_track_points(flight)
            records_by_kind["plans"] += _generate_plan_points(flight)
            records_by_kind["clearances"] += [
                *_generate_clearances(flight),
                *_generate_directs(flight),
            ]
    for layout in (TRACKS, PLANS, CLEARANCES):
        if records := records_by_kind[layout.kind]:
            yield RowBatch(layout, create_records_relation(connection, records))


def _get_sorted_records(flight: JsonObject, name: str) -> list[JsonObject]:
    return sorted(flight["fpl"].get(name) or [], key=lambda record: record["time_stamp"])


def _get_labels(flight: JsonObject) -> dict[str, str | None]:
    """Return the last labels, so that the flight's tracks, plans and clearances match."""
    base = (_get_sorted_records(flight, "fpl_base") or [{}])[-1]
    return {
        "callsign": base.get("callsign"),
        "origin": base.get("adep"),
        "destination": base.get("ades"),
        "aircraft_type": base.get("aircraft_type"),
    }


def _generate_track_points(flight: JsonObject) -> Iterator[Record]:
    labels = _get_labels(flight) | {"icao24": None, "aircraft_id": f"scat{flight['id']}"}
    for plot in flight.get("plots") or []:
        position, velocity = plot.get("I062/105") or {}, plot.get("I062/185") or {}
        level = (plot.get("I062/136") or {}).get("measured_flight_level")
        east_mps, north_mps = velocity.get("vx"), velocity.get("vy")
        row = labels | {
            "timestamp": plot.get("time_of_track"),
            "latitude": position.get("lat"),
            "longitude": position.get("lon"),
            "altitude": None if level is None else FT_PER_FL * float(level),
            "vertical_rate": (plot.get("I062/220") or {}).get("rocd"),
        }
        if east_mps is not None and north_mps is not None:
            row["groundspeed"] = math.hypot(east_mps, north_mps) / MPS_PER_KT
            row["track"] = math.degrees(math.atan2(east_mps, north_mps))
        yield row


def _generate_plan_points(flight: JsonObject) -> Iterator[Record]:
    """Yield the first predicted trajectory, and each later one that follows a new route."""
    predictions = sorted(
        flight.get("predicted_trajectory") or [], key=lambda prediction: prediction["time_stamp"]
    )
    updates, departures = (
        _get_sorted_records(flight, "fpl_plan_update"),
        _get_sorted_records(flight, "fpl_dep"),
    )
    labels, last_route = _get_labels(flight), None
    fixes_by_time = {prediction["time_stamp"]: prediction["route"] for prediction in predictions}
    for known_at, fixes in fixes_by_time.items():
        update = _find_latest_record(updates, known_at)
        route = update.get("icao_route"), update.get("rfl_string")
        if route == last_route:
            continue
        last_route = route
        plan = labels | {
            # The id alone is not known to be unique beyond its week's archive.
            "flight_id": f"{predictions[0]['time_stamp'][:10].replace('-', '')}-{flight['id']}",
            "known_at": known_at,
            "initial_off_block_at": next(
                filter(None, (departure.get("iobt") for departure in departures)), None
            ),
            "off_block_at": _find_latest_record(departures, known_at).get("iobt"),
        }
        for sequence, fix in enumerate(fixes, 1):
            level, ft_per_unit = fix.get("afl_value"), FT_PER_UNIT.get(fix.get("afl_unit"))
            kind = fix.get("fix_kind")
            name = kind if kind in ("TOC", "TOD") else fix.get("fix_name")
            yield plan | {
                "sequence": sequence,
                "waypoint": name if kind in NAMED_FIX_KINDS else None,
                "latitude": fix.get("lat"),
                "longitude": fix.get("lon"),
                "altitude_ft": None
                if level is None or not ft_per_unit
                else ft_per_unit * float(level),
                "over_at": fix.get("eto"),
            }


def _find_latest_record(records: list[JsonObject], timestamp: str) -> JsonObject:
    return next((record for record in reversed(records) if record["time_stamp"] <= timestamp), {})


def _generate_clearances(flight: JsonObject) -> Iterator[Record]:
    """Yield each difference between successive records, which hold the whole cleared state."""
    callsign = _get_labels(flight)["callsign"]
    for previous, record in pairwise([{}, *_get_sorted_records(flight, "fpl_clearance")]):
        for kind, (value_key, unit_key) in CLEARANCE_KEYS.items():
            value, unit = record.get(value_key), record.get(unit_key)
            if value != previous.get(value_key):
                yield {
                    "issued_at": record["time_stamp"],
                    "callsign": callsign,
                    "kind": kind,
                    "value": "cancel" if value is None else value,
                    "unit": UNIT_NAMES.get(unit or "", unit),
                }


def _generate_directs(flight: JsonObject) -> Iterator[Record]:
    callsign, last_target = _get_labels(flight)["callsign"], None
    for previous, update in pairwise(_get_sorted_records(flight, "fpl_plan_update")):
        previous_directs = DIRECT_PATTERN.findall(previous.get("icao_route") or "")
        new_directs = [
            leg
            for leg in DIRECT_PATTERN.findall(update.get("icao_route") or "")
            if leg not in previous_directs
        ]
        # The system writes the same direct again as the aircraft moves on.
        if new_directs and (target := new_directs[0][1]) != last_target:
            last_target = target
            yield {
                "issued_at": update["time_stamp"],
                "callsign": callsign,
                "kind": "direct",
                "value": target,
            }


FORMAT = FileFormat("scat", KINDS, is_scat_flight, read_flight)
