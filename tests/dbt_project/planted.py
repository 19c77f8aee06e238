"""Synthetic traffic with known results. Cases are far apart, so one build serves them all."""

import numpy as np
import pandas as pd

from tests.support.traffic import make_box_wkt, make_straight_track, move_position

NOON = pd.Timestamp("2024-03-01 12:00")
MIDNIGHT = pd.Timestamp("2024-03-02")
SECOND = pd.Timedelta(seconds=1)


def make_passing_pair(name, centre, miss_nm, meet_at=NOON, clock_s=0, a=None, b=None):
    """Return two head-on tracks at 450 kt that pass `miss_nm` apart at `meet_at`.

    Reports are 10 s apart and straddle `meet_at`. `clock_s` shifts the second track's timestamps,
    and `a` and `b` hold each track's options for `make_straight_track`.
    """
    flights = []
    for suffix, track_deg, lead_s, side_nm, options in (
        ("a", 0, 305, 0, a),
        ("b", 180, 305 + clock_s, miss_nm, b),
    ):
        start = move_position(move_position(centre, 90, side_nm), track_deg + 180, lead_s / 8)
        start_at = meet_at - lead_s * SECOND
        flights.append(
            make_straight_track(name + suffix, start_at, start, track_deg, 600, **options or {})
        )
    return flights


def _make_eastbound_track(
    icao24, latitude_deg, longitude_deg, start_at=NOON, duration_s=1800, **options
):
    """Return a track along a parallel at 1° per 500 s, so that crossing times are round."""
    flight = make_straight_track(
        icao24, start_at, (0, 0), 90, duration_s, speed_kt=432.8, **options
    )
    east_deg = longitude_deg + (flight["timestamp"] - start_at) / SECOND / 500
    return flight.assign(latitude=latitude_deg, longitude=(east_deg + 180) % 360 - 180, track=90)


def _make_faulty_tracks():
    """Return tracks with label errors, spikes, duplicates, gaps and ground reports."""
    padded = make_straight_track("040123", NOON, (10, 0), 90, 600, callsign="SWR12")
    padded.loc[::2, "callsign"] = "SWR12   "
    padded.loc[:5, "callsign"] = None

    with_spikes = make_straight_track("c00001", NOON, (12, 0), 90, 600)
    with_spikes.loc[[10, 11], "latitude"] += 2
    with_spikes.loc[20, "altitude"] += 1000
    with_spikes.loc[30, "altitude"] -= 9000
    with_spikes.loc[55:, ["latitude", "longitude"]] = with_spikes.loc[
        54, ["latitude", "longitude"]
    ].to_numpy()

    renamed = make_straight_track("c00003", NOON, (14, 0), 90, 600, callsign="RIGHT1")
    renamed.loc[:9, "callsign"] = "TYPO1"
    renamed.loc[40, "callsign"] = "SWR12"
    second_receiver = renamed.assign(timestamp=renamed["timestamp"] + 0.4 * SECOND)

    same_callsign = {"altitude_ft": 6000, "speed_kt": 250, "callsign": "SAME1"}
    low_altitude = {"altitude_ft": 3000, "speed_kt": 200, "callsign": "SHUTTLE"}
    taxi = {**low_altitude, "altitude_ft": 1400, "speed_kt": 12}
    return [
        padded,
        make_straight_track("c00000", NOON, (11, 0), 90, 600, callsign=None),
        with_spikes,
        with_spikes.iloc[:3],
        renamed[::-1],
        second_receiver.assign(longitude=renamed["longitude"] + 0.4 / 467),
        make_straight_track("c00004", NOON, (15, 0), 90, 300, **same_callsign),
        make_straight_track("c00004", NOON + 1500 * SECOND, (15, 0.5), 270, 300, **same_callsign),
        # One aircraft from two feeds, one of them a second late; and two real ones abreast.
        make_straight_track("aaaa9a", NOON, (16, 0), 90, 300),
        make_straight_track("aaaa9b", NOON + SECOND, (16, 0), 90, 300, altitude_ft=35_025),
        make_straight_track("aaaa0a", NOON, (17, 0), 90, 300),
        make_straight_track("aaaa0b", NOON, move_position((17, 0), 0, 1), 90, 300),
        make_straight_track("c00002", NOON, (13, 0), 90, 300, **low_altitude),
        make_straight_track("c00002", NOON + 320 * SECOND, (13, 0.3), 90, 200, **taxi),
        make_straight_track("c00002", NOON + 560 * SECOND, (13, 0.31), 90, 300, **low_altitude),
    ]


def _make_turning_track():
    """Return a climbing track that enters ACT eastbound and turns 20° right about 50 s later."""
    before = _make_eastbound_track("e00001", 0.0, 59.79, duration_s=150)
    corner = before.iloc[-1]
    after = make_straight_track(
        "e00001", corner.timestamp, (0, corner.longitude), 110, 700, speed_kt=470, rate_fpm=300
    )
    return pd.concat([before, after.iloc[1:]])


def _make_holding_track():
    """Return a track that flies a full circle inside ACT."""
    flight = _make_eastbound_track("e00002", 0.5, 59.79, duration_s=1100)
    turn = np.radians(np.clip(np.arange(len(flight)) - 30, 0, 36) * 10)
    east_deg = 59.79 + 0.02 * np.concatenate([[0], np.cumsum(np.cos(turn))[:-1]])
    north_deg = 0.5 - 0.02 * np.concatenate([[0], np.cumsum(np.sin(turn))[:-1]])
    return flight.assign(
        latitude=north_deg, longitude=east_deg, track=(90 + np.degrees(turn)) % 360
    )


def make_tracks():
    """Return the reports of every case."""
    with_gap = _make_eastbound_track("d00005", 0.5, 49.79, duration_s=1300)
    with_altitude_noise = _make_eastbound_track("d00006", 0.1, 39.79, altitude_ft=30_000)
    with_altitude_noise["altitude"] += np.resize([-25, 25, 0, -75], len(with_altitude_noise))
    climb = {"altitude_ft": 35_000 - 1500 - 305 * 50, "rate_fpm": 3000}
    return pd.concat(
        [
            *make_passing_pair("aaaa1", (20, 0), 4.9),
            *make_passing_pair("aaaa2", (20, 2), 1, b=climb),
            *make_passing_pair(
                "aaaa3", (20, 4), 2, a={"altitude_ft": 41_000}, b={"altitude_ft": 42_000}
            ),
            *make_passing_pair(
                "aaaa4", (20, 6), 2, a={"altitude_ft": 40_050}, b={"altitude_ft": 41_025}
            ),
            *make_passing_pair("aaaa5", (20, 8), 0.5, clock_s=3),
            *make_passing_pair("aaaa6", (20, 179.99), 3),
            *make_passing_pair("aaaa7", (20, 10), 3, meet_at=MIDNIGHT + 2 * SECOND),
            *make_passing_pair(
                "aaaa8", (20, 12), 1, a={"altitude_ft": 5000}, b={"altitude_ft": 5000}
            ),
            *_make_faulty_tracks(),
            _make_eastbound_track("d00001", 0.5, 29.79),
            _make_eastbound_track("d00002", 0.5, 39.79, altitude_ft=27_000, rate_fpm=240),
            _make_eastbound_track("d00003", 0.5, 178.79),
            _make_eastbound_track("d00004", 0.5, 49.79, start_at=MIDNIGHT - 400 * SECOND),
            with_gap.drop(range(20, 40)),
            with_altitude_noise,
            _make_turning_track(),
            _make_holding_track(),
        ]
    )


def make_sectors():
    """Return volumes with a hole, a stepped floor, an overlap and a date line crossing."""
    ring = "POLYGON ((30 0, 33 0, 33 1, 30 1, 30 0), (31 0.2, 32 0.2, 32 0.8, 31 0.8, 31 0.2))"
    rows = [
        ("RING", 0, 999, ring),
        ("LOW", 0, 300, make_box_wkt(40, 0, 41, 1)),
        ("HIGH", 300, 999, make_box_wkt(40, 0, 41, 1)),
        ("LOW", 0, 320, make_box_wkt(41, 0, 43, 1)),
        ("HIGH", 320, 999, make_box_wkt(41, 0, 43, 1)),
        ("DATELINE", 0, 999, make_box_wkt(179, 0, -179, 1)),
        ("WEST", 0, 999, make_box_wkt(50, 0, 51, 1)),
        ("EAST", 0, 999, make_box_wkt(51, 0, 52, 1)),
        ("OVERLAP", 0, 999, make_box_wkt(179.5, 0, 179.9, 1)),
        ("ACT", 0, 999, make_box_wkt(60, -1, 61, 1)),
    ]
    return pd.DataFrame(rows, columns=["sector", "fl_min", "fl_max", "wkt"])


def make_configurations():
    """Return rows that combine WEST and EAST until five minutes after midnight."""
    period = {"valid_from": "2024-03-01", "valid_to": MIDNIGHT + 300 * SECOND}
    return [{"open_sector_id": "BOTH", "sector_id": name, **period} for name in ("WEST", "EAST")]
