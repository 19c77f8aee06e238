"""Reads the flown tracks, and splits them by time into training, validation and held-out sets."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ml.common.days import find_full_periods
from ml.common.splits import split_by_time
from ml.trajectories.offsets import STEP_S
from ml.trajectories.tracks import STATE_COLUMNS, ResampledTracks, resample_tracks
from warehouse.core.epoch import from_epoch_s
from warehouse.core.jit import Ints
from warehouse.core.prediction.predictor import TrajectoryPredictor
from warehouse.core.prediction.state import ALTITUDE
from warehouse.core.units import S_PER_DAY
from warehouse.errors import SectorwiseError
from warehouse.settings.imitation import ImitationSettings
from warehouse.store.predictors import predictor_for
from warehouse.store.workspace import Workspace

TRAINING, VALIDATION, HELD_OUT = PERIODS = ("training", "validation", "held out")
MIN_PERIOD_FLIGHTS = 5
MIN_FUTURE_S = 120.0
"""A row can be a case only if this much track follows it."""
LABEL_COLUMNS = ("callsign", "origin", "destination")


class TrackDataset(NamedTuple):
    """Resampled tracks, and each period's cases: the rows from which predictions are made."""

    tracks: ResampledTracks
    flights: pd.DataFrame
    """Rows of `marts.flights` with their `period`, which is empty for one that spans two."""
    flight_rows: Ints
    """For each row of `tracks`, its row of `flights`."""
    case_rows: dict[str, Ints]
    """By period."""
    validated_from: pd.Timestamp
    held_out_from: pd.Timestamp
    predictors: dict[int, TrajectoryPredictor]
    """By day, in days since 1970."""

    def is_in_period(self, period: str) -> np.ndarray:
        """Return a mask of the rows of `tracks` whose flight is in `period`."""
        return np.asarray(self.flights["period"] == period)[self.flight_rows]


def read_track_dataset(
    workspace: Workspace, settings: ImitationSettings, seed: int
) -> TrackDataset:
    """Read the latest `settings.max_flights` tracks, and sample each period's cases with `seed`."""
    flights, reports = _read_latest_flights(workspace, settings.max_flights)
    first_at, last_at = flights["first_seen_at"], flights["last_seen_at"]
    validated_from, held_out_from = find_period_starts(first_at, settings)
    period_masks = [
        last_at < validated_from,
        (first_at >= validated_from) & (last_at < held_out_from),
        first_at >= held_out_from,
    ]
    flights["period"] = np.select(period_masks, PERIODS, "")
    tracks, source_rows = resample_tracks(reports, workspace.settings.tracks.max_gap_s)
    flight_rows = pc.index_in(reports["flight_id"], pa.array(flights["flight_id"])).to_numpy()
    dataset = TrackDataset(
        tracks, flights, flight_rows[source_rows], {}, validated_from, held_out_from, {}
    )

    rng = np.random.default_rng(seed)
    is_eligible = tracks.steps_ahead * STEP_S >= MIN_FUTURE_S
    is_eligible &= tracks.states[:, ALTITUDE] >= workspace.settings.separation.floor_ft
    for period in PERIODS:
        rows = np.flatnonzero(is_eligible & dataset.is_in_period(period))
        if (flight_count := len(np.unique(dataset.flight_rows[rows]))) < MIN_PERIOD_FLIGHTS:
            raise SectorwiseError(
                f"The {period} period has {flight_count} en-route tracks, and training needs "
                f"{MIN_PERIOD_FLIGHTS}; load more hours of tracks."
            )
        dataset.case_rows[period] = np.sort(rng.permutation(rows)[: settings.max_cases])

    case_rows = np.concatenate(list(dataset.case_rows.values()))
    case_days = (tracks.times_s[case_rows] // S_PER_DAY).astype(int)
    for day in np.unique(case_days).tolist():
        dataset.predictors[day] = predictor_for(workspace, from_epoch_s(day * S_PER_DAY).date())
        tracks.fill_winds(dataset.predictors[day].weather, case_rows[case_days == day])
    return dataset


def find_period_starts(
    first_seen_at: pd.Series, settings: ImitationSettings
) -> tuple[pd.Timestamp, pd.Timestamp]:
    """Return the starts of the validation and held-out periods.

    They are at whole days given three full days, at whole hours given five, and else at minutes.
    """
    for unit, min_count in (("D", 3), ("h", 5), ("min", 0)):
        starts = find_full_periods(first_seen_at, unit)
        if len(starts) >= min_count:
            break
    training, _, held_out = split_by_time(
        starts, settings.validation_share, settings.held_out_share
    )
    return starts[len(training)], held_out[0]


def _read_latest_flights(workspace: Workspace, max_flights: int) -> tuple[pd.DataFrame, pa.Table]:
    """Return the latest tracked flights, and their reports sorted by flight_id and time."""
    with workspace.open_tables() as get_table:
        flights, points = get_table("marts.flights"), get_table("marts.track_points")
        flights = flights.filter(flights.source == "track")
        flights = flights.order_by(flights.first_seen_at.desc(), "flight_id").limit(max_flights)
        flight_rows = flights.to_pandas()
        if flight_rows.empty:
            raise SectorwiseError("There are no tracks to imitate; run `sectorwise load tracks`.")
        points = points.filter(points.day >= flight_rows["first_seen_at"].min().date())
        reports = points.join(flights.select("flight_id", *LABEL_COLUMNS), "flight_id")
        reports = reports.select("flight_id", "recorded_at", *STATE_COLUMNS, *LABEL_COLUMNS)
        return flight_rows, reports.order_by("flight_id", "recorded_at").to_pyarrow()
