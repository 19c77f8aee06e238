"""The tracker, on tracks with injected faults."""

import numpy as np
import pandas as pd
import pyproj
import pytest

from tests.support.traffic import GEOD, M_PER_NM, make_straight_track, move_position
from warehouse.features.tracking.linking import ReportColumns, link_batches
from warehouse.features.tracking.reports import CLEAN, DROP_REASONS
from warehouse.settings.tracks import TracksSettings


def make_northbound_track(report_count=20, aircraft=1, **overrides):
    """Return one report every 10 s at about 430 kt, with `overrides` replacing columns."""
    steps = np.arange(report_count)
    rows = {
        "aircraft": aircraft,
        "label_id": aircraft,
        "recorded_us": steps * 10_000_000,
        "position_age_s": 0.0,
        "latitude_deg": 46 + steps * 0.02,
        "longitude_deg": 8.0,
        "altitude_ft": 35_000.0,
        "groundspeed_kt": 430.0,
        "track_deg": 0.0,
        "vertical_rate_fpm": 0.0,
        "on_ground": False,
        "has_flight_key": False,
    }
    return pd.DataFrame(rows | overrides)


def link_track(rows, batch_count=1):
    """Run `link_batches` on `rows`, interleaved over two chunks."""
    rows = rows.astype({"aircraft": np.int32})
    columns = {name: rows[name].to_numpy() for name in ReportColumns._fields}
    columns["batch"] = (columns["aircraft"] % batch_count).astype(np.uint8)
    chunks = [{name: values[offset::2] for name, values in columns.items()} for offset in (0, 1)]
    return pd.concat(map(pd.DataFrame, link_batches(chunks, TracksSettings())))


def find_dropped_reports(rows):
    """Return the drop reason of each dropped report, by step index."""
    dropped_rows = link_track(rows).query(f"reason != {CLEAN}")
    return {
        row.start_us // 10_000_000: DROP_REASONS[row.reason - 1]
        for row in dropped_rows.itertuples()
    }


@pytest.mark.parametrize(
    ("rows", "overrides", "reason"),
    [
        ([5], {"longitude_deg": 9.0}, "spike"),
        ([5, 6, 7], {"longitude_deg": 9.0}, "spike"),
        ([0], {"longitude_deg": 9.0}, "spike"),
        ([19], {"altitude_ft": 20_000.0}, "spike"),
        ([5], {"altitude_ft": 35_400.0}, "spike"),
        ([5, 6], {"latitude_deg": 46 + 4 * 0.02}, "stale"),
        ([5], {"position_age_s": 16.0}, "stale"),
        ([5], {"altitude_ft": np.nan, "on_ground": True}, "ground"),
        ([0], {"altitude_ft": 1400.0, "groundspeed_kt": 12.0}, "ground"),
        ([5], {"altitude_ft": 1400.0, "groundspeed_kt": 12.0}, "spike"),
        ([], {}, None),
    ],
)
def test_tracker_drops_only_the_injected_fault(rows, overrides, reason):
    track = make_northbound_track()
    for name, value in overrides.items():
        track.loc[rows, name] = value
    assert find_dropped_reports(track) == dict.fromkeys(rows, reason)


def test_segments_bridge_dropped_reports_and_short_gaps_but_not_long_gaps_or_jumps():
    track = make_northbound_track(130).drop([*range(10, 30), *range(40, 110)])
    track.loc[120:, "longitude_deg"] = 10.0
    clean = link_track(track).query(f"reason == {CLEAN}")
    ends = dict(zip(clean["start_us"] // 10_000_000, clean["end_us"] // 10_000_000, strict=True))
    assert (ends[9], ends[39], ends[119], ends[129]) == (30, 39, 119, 129)
    assert sorted(clean.groupby("track_run").size()) == [10, 10, 20]

    track = make_northbound_track()
    track.loc[8, "longitude_deg"] = 9.0
    assert link_track(track).set_index("start_us").loc[70_000_000, "end_us"] == 90_000_000


def test_missing_motion_is_inferred_from_previous_step():
    altitudes_ft = 30_000 + 250.0 * np.arange(20)
    missing_values = dict.fromkeys(("groundspeed_kt", "track_deg", "vertical_rate_fpm"), np.nan)
    track = make_northbound_track(
        longitude_deg=8 + 0.02 * np.arange(20), altitude_ft=altitudes_ft, **missing_values
    )
    first, second = (link_track(track).iloc[row] for row in (0, 1))
    _, reverse_course_deg, length_m = pyproj.Geod(ellps="WGS84").inv(8, 46, 8.02, 46.02)
    assert first[list(missing_values)].isna().all()
    assert second[list(missing_values)].tolist() == pytest.approx(
        [length_m / 1852 * 360, reverse_course_deg + 180, 1500], rel=1e-4
    )


def test_deduplication_is_independent_of_order_and_batching():
    rng = np.random.default_rng(0)
    receivers = [
        make_northbound_track(
            aircraft=aircraft,
            altitude_ft=35_000 + 25.0 * rng.integers(-1, 2, 20),
            groundspeed_kt=rng.choice([430, 431, np.nan], 20),
            position_age_s=rng.choice([0.0, 1.0], 20),
        )
        for aircraft in (1, 2, 3) * 3
    ]
    rows = pd.concat(receivers)
    single_batch, three_batches = (
        link_track(rows.sample(frac=1, random_state=seed), batch_count=seed)
        .query(f"reason == {CLEAN}")
        .sort_values(["label_id", "start_us"], ignore_index=True)
        for seed in (1, 3)
    )
    assert len(single_batch) == 60
    pd.testing.assert_frame_equal(single_batch, three_batches)


SEEDS = range(20)


def make_random_flight(rng, duration_s=1200, **options):
    """Return a straight flight with a random position, track, speed, level and report interval."""
    defaults = {
        "speed_kt": rng.uniform(380, 520),
        "altitude_ft": 1000.0 * rng.integers(28, 40),
        "step_s": rng.choice([2, 5, 10]),
    }
    position = rng.uniform(-65, 65), rng.uniform(-180, 180)
    flight = make_straight_track(
        "abcdef", "1970-01-01", position, rng.uniform(0, 360), duration_s, **defaults | options
    )
    return flight.assign(label_id=1, on_ground=False)


def link_flight(*streams):
    """Track `streams` as one address, and return each report with the tracker's output."""
    reports = pd.concat(streams, ignore_index=True)
    return link_track(
        pd.DataFrame(
            {
                "aircraft": 1,
                "label_id": reports["label_id"],
                "recorded_us": reports["timestamp"].dt.as_unit("us").astype("int64"),
                "position_age_s": 0.0,
                "latitude_deg": reports["latitude"],
                "longitude_deg": reports["longitude"],
                "altitude_ft": reports["altitude"].astype(float),
                "groundspeed_kt": reports["groundspeed"].astype(float),
                "track_deg": reports["track"],
                "vertical_rate_fpm": reports["vertical_rate"].astype(float),
                "on_ground": reports["on_ground"],
                "has_flight_key": False,
            }
        )
    )


def select_period(flight, from_s, duration_s):
    elapsed_s = (flight["timestamp"] - flight["timestamp"].iloc[0]).dt.total_seconds()
    return ((elapsed_s >= from_s) & (elapsed_s < from_s + duration_s)).to_numpy()


def displace_positions(flight, course_deg, distances_nm):
    """Return `flight` with each position moved by its element of `distances_nm`."""
    longitudes, latitudes, _ = GEOD.fwd(
        flight["longitude"],
        flight["latitude"],
        np.broadcast_to(course_deg, len(flight)).astype(float),
        distances_nm * float(M_PER_NM),
    )
    return flight.assign(latitude=latitudes, longitude=longitudes)


def compute_errors_nm(segments, flight):
    _, _, distances_m = GEOD.inv(
        segments["start_longitude_deg"].to_numpy(),
        segments["start_latitude_deg"].to_numpy(),
        flight["longitude"].to_numpy(),
        flight["latitude"].to_numpy(),
    )
    return distances_m / M_PER_NM


def assert_drops_exactly(flight, is_false):
    segments = link_flight(flight)
    assert (segments["reason"] != CLEAN).tolist() == is_false.tolist()
    assert segments.query(f"reason == {CLEAN}")["track_run"].nunique() == 1


@pytest.mark.parametrize("has_velocity", [True, False])
@pytest.mark.parametrize(
    ("offset_range_nm", "duration_range_s"),
    [((4, 8), (20, 60)), ((20, 400), (20, 400))],
    ids=["inertial fallback", "decoding error"],
)
def test_position_excursion_is_dropped(offset_range_nm, duration_range_s, has_velocity):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        flight = make_random_flight(rng)
        is_false = select_period(flight, rng.uniform(100, 600), rng.uniform(*duration_range_s))
        offsets_nm = is_false * rng.uniform(*offset_range_nm)
        flight = displace_positions(flight, flight["track"] + 90, offsets_nm)
        if not has_velocity:
            flight = flight.assign(groundspeed=np.nan, track=np.nan)
        assert_drops_exactly(flight, is_false)


def test_interleaved_false_positions_are_dropped():
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        flight = make_random_flight(rng)
        is_false = np.arange(len(flight)) % rng.integers(3, 6) == 1
        offsets_nm = is_false * rng.uniform(6, 200)
        assert_drops_exactly(displace_positions(flight, flight["track"] + 90, offsets_nm), is_false)


def test_spoofed_circle_is_dropped_even_if_longer_than_the_true_track():
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        flight = make_random_flight(rng, duration_s=700)
        is_false = select_period(flight, rng.uniform(60, 100), rng.uniform(200, 500))
        latitude, longitude = move_position(
            flight.iloc[0][["latitude", "longitude"]].tolist(), 0, 300
        )
        angles_deg = (flight["timestamp"] - flight["timestamp"][0]).dt.total_seconds()
        circle = displace_positions(
            flight.assign(latitude=latitude, longitude=longitude, groundspeed=55.0),
            angles_deg,
            np.full(len(flight), 0.9),
        )
        flight.loc[is_false] = circle.assign(track=(angles_deg + 90) % 360).loc[is_false]
        assert_drops_exactly(flight, is_false)


@pytest.mark.parametrize("has_rate", [True, False])
@pytest.mark.parametrize("fault", ["offset", "zero", "frozen"])
def test_false_altitude_run_is_dropped(fault, has_rate):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        rate_fpm = rng.choice([-1, 1]) * rng.uniform(1200, 2500) * (fault == "frozen")
        flight = make_random_flight(rng, 500, altitude_ft=24_000.0, rate_fpm=rate_fpm)
        is_false = select_period(flight, rng.uniform(60, 200), rng.uniform(40, 120))
        flight.loc[is_false, "altitude"] = {
            "offset": 24_000 + rng.choice([-1, 1]) * rng.uniform(1000, 9000),
            "zero": 0.0,
            "frozen": flight["altitude"][is_false.argmax() - 1],
        }[fault]
        assert_drops_exactly(flight if has_rate else flight.assign(vertical_rate=np.nan), is_false)


def test_level_flight_between_two_spikes_is_not_a_frozen_altitude():
    track = make_northbound_track(40)
    track.loc[[20, 30], "altitude_ft"] = [36_000.0, 26_000.0]
    assert find_dropped_reports(track) == {20: "spike", 30: "spike"}


def test_turn_and_level_change_lose_no_report():
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        flight = make_random_flight(rng, 600, speed_kt=250, step_s=rng.choice([1, 10, 30]))
        elapsed_s = (flight["timestamp"] - flight["timestamp"][0]).dt.total_seconds()
        # A standard-rate orbit, with a climb of 2,000 ft and back at 4,000 ft/min.
        flight = displace_positions(
            flight.assign(latitude=flight["latitude"][0], longitude=flight["longitude"][0]),
            3 * elapsed_s,
            np.full(len(flight), 250 / (60 * np.pi)),
        ).assign(track=np.nan, vertical_rate=np.nan)
        flight["longitude"] += elapsed_s * 1e-5
        flight["altitude"] += np.interp(elapsed_s, [100, 130, 400, 430], [0, 2000, 2000, 0])
        assert_drops_exactly(flight, np.zeros(len(flight), bool))


def test_late_feed_is_merged_into_one_monotonic_track():
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        flight = make_random_flight(rng, step_s=4)
        lag = pd.Timedelta(seconds=rng.integers(5, 90) + 0.5)
        late_feed = flight[1::2].assign(timestamp=flight["timestamp"] + lag)
        clean = link_flight(flight[::2], late_feed).query(f"reason == {CLEAN}")
        assert clean["track_run"].nunique() == 1
        assert np.all(np.diff(compute_errors_nm(clean, flight.iloc[[0] * len(clean)])) > 0)


@pytest.mark.parametrize("second_label_id", [1, 2], ids=["same callsign", "own callsign"])
def test_aircraft_with_one_address_become_separate_tracks(second_label_id):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        first = make_random_flight(rng, step_s=10)
        position = move_position(first.iloc[0][["latitude", "longitude"]].tolist(), 0, 150)
        second = make_straight_track(
            "abcdef", pd.Timestamp(5 * (seed % 2), unit="s"), position, 60, 900, altitude_ft=21_000
        ).assign(label_id=second_label_id, on_ground=False)
        segments = link_flight(first, second)
        assert (segments["reason"] == CLEAN).all()
        tracks = segments.groupby(["track_number", "track_run"])["start_altitude_ft"]
        assert tracks.nunique().tolist() == [1, 1]


@pytest.mark.parametrize(("has_velocity", "max_error_ratio"), [(True, 0.5), (False, 0.75)])
def test_smoothing_reduces_jitter_and_noise_bound_covers_it(has_velocity, max_error_ratio):
    error_ratios, coverages = [], []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        truth = make_random_flight(rng, step_s=rng.choice([5, 10]))
        sigma_nm = rng.uniform(0.25, 0.5)
        errors_nm = rng.rayleigh(sigma_nm, len(truth))
        flight = displace_positions(truth, rng.uniform(0, 360, len(truth)), errors_nm)
        segments = link_flight(flight if has_velocity else flight.assign(track=np.nan))
        is_clean = (segments["reason"] == CLEAN).to_numpy()
        assert is_clean.mean() > 0.9
        filtered_errors_nm = compute_errors_nm(segments, truth)[is_clean]
        error_ratios.append(filtered_errors_nm.mean() / errors_nm.mean())
        coverages.append(np.mean(filtered_errors_nm <= segments["lateral_noise_nm"][is_clean]))
    assert np.mean(error_ratios) < max_error_ratio
    assert np.mean(coverages) > 0.95


def test_smoothing_reads_no_later_report():
    rng = np.random.default_rng(0)
    truth = make_random_flight(rng, step_s=10)
    flight = displace_positions(truth, truth["track"] + 90, rng.normal(0, 0.3, len(truth)))
    columns = ["start_latitude_deg", "start_longitude_deg", "is_smoothed"]
    truncated = link_flight(flight[:60])[columns]
    assert truncated["is_smoothed"].any()
    pd.testing.assert_frame_equal(link_flight(flight)[columns][:60], truncated)


def test_interpolation_bound_grows_with_gap_and_turn():
    rng = np.random.default_rng(0)
    before = make_random_flight(rng, 450, step_s=10)
    corner = before.iloc[-1]
    after = make_straight_track(
        "abcdef", corner.timestamp, (corner.latitude, corner.longitude), corner.track + 30, 450
    ).assign(label_id=1, on_ground=False, altitude=corner.altitude)
    flight = pd.concat([before, after[1:]], ignore_index=True)
    bounds_nm = link_flight(flight[::30])["lateral_interpolation_nm"]
    chord_midpoint = flight.loc[[30, 60], ["latitude", "longitude"]].mean()
    _, _, error_m = GEOD.inv(*chord_midpoint[::-1], corner.longitude, corner.latitude)
    # The bound is that of a steady turn, which deviates half as far as this sharp corner.
    assert error_m / M_PER_NM > bounds_nm[1] >= error_m / M_PER_NM / 2 > bounds_nm[0] > 0.5
    assert link_flight(before)["lateral_interpolation_nm"].max() < 0.05


def make_profile(rng, legs, field_ft):
    """Return a flight of `legs` of (duration_s, speed_kt, rate_fpm, on_ground) from `field_ft`."""
    step_s, track_deg = rng.choice([5, 10]), rng.uniform(0, 360)
    start_at, position = pd.Timestamp(0), (rng.uniform(-60, 60), rng.uniform(-170, 170))
    altitude_ft, parts = field_ft, []
    for leg_index, (duration_s, speed_kt, rate_fpm, on_ground) in enumerate(legs):
        options = {"speed_kt": speed_kt, "rate_fpm": rate_fpm, "altitude_ft": altitude_ft}
        leg = make_straight_track(
            "abcdef", start_at, position, track_deg, duration_s, step_s=step_s, **options
        )
        end = leg.iloc[-1]
        start_at, position, altitude_ft = end.timestamp, (end.latitude, end.longitude), end.altitude
        parts.append(leg[:-1].assign(label_id=1, on_ground=on_ground, leg_index=leg_index))
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize(
    ("legs", "field_range_ft", "ground_legs"),
    [
        pytest.param(
            [(120, 200, -800, False), (180, 200, -800, True), (120, 180, -800, False)],
            (7000, 9900),
            [],
            id="flag in descent",
        ),
        pytest.param(
            [(240, 100, 600, False), (240, 12, 0, False), (120, 100, 0, False)],
            (0, 5000),
            [],
            id="hover",
        ),
        pytest.param(
            [(240, 140, -700, False), (600, 8, 0, True), (240, 160, 1500, False)],
            (13_000, 17_000),
            [1],
            id="high airport",
        ),
        pytest.param(
            [(240, 140, -700, False), (200, 5, 0, False), (60, 45, 0, False), (200, 5, 0, False)],
            (3000, 9000),
            [1, 2, 3],
            id="fast taxi with no flag",
        ),
    ],
)
def test_ground_is_decided_from_flag_speed_and_altitude_history(legs, field_range_ft, ground_legs):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        flight = make_profile(rng, legs, rng.uniform(*field_range_ft))
        is_dropped = link_flight(flight)["reason"] != CLEAN
        assert is_dropped.tolist() == flight["leg_index"].isin(ground_legs).tolist()
