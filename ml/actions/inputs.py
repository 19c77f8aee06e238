"""Builds the models' feature matrices from sector visits. Every feature is known at entry.

The module path, the class names and their attribute names are stored in `predictor.skops`.
"""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from sklearn.preprocessing import OneHotEncoder

ENTRY_STATE_COLUMNS = [
    "entry_longitude_deg",
    "entry_latitude_deg",
    "entry_altitude_ft",
    "entry_groundspeed_kt",
    "entry_vertical_rate_fpm",
    "entry_track_deg",
]
CATEGORICAL_COLUMNS = ["origin", "destination", "callsign"]
CONTEXT_COLUMNS = [
    *(
        f"last_{minutes}_min_{change}"
        for minutes in (1, 3)
        for change in ("climb_ft", "speed_change_kt", "turn_deg", "overrun_nm")
    ),
    *("history_s", "above_floor_ft", "below_ceiling_ft"),
    *("wind_gain_kt_per_min", "same_way_kt", "opposite_way_kt", "speed_excess_kt"),
    *("same_level_count", "above_count", "below_count", "crossing_count"),
    *("nearest_nm", "nearest_bearing_deg"),
]
PRECEDENT_COLUMNS = [
    *ENTRY_STATE_COLUMNS,
    *("duration_s", "speed_rate_mps2", "course_change_deg"),
    *("speed_action", "vertical_action", "course_action"),
]
EARTH_RADIUS_NM = 3440


class PaperInputs:
    """The paper's features: the entry state, calendar fields and one-hot frequent categories."""

    def __init__(self, train_visits: pd.DataFrame) -> None:
        self.encoder = OneHotEncoder(
            min_frequency=10, max_categories=40, handle_unknown="ignore", sparse_output=False
        ).fit(_get_categories(train_visits))

    def transform(self, visits: pd.DataFrame) -> pd.DataFrame:
        """Return the feature matrix of `visits`, with the same index."""
        entered_at = visits["entered_at"].dt
        state = visits[ENTRY_STATE_COLUMNS].assign(
            month=entered_at.month, weekday=entered_at.day_of_week, hour=entered_at.hour
        )
        one_hot = self.encoder.transform(_get_categories(visits))
        one_hot_names = self.encoder.get_feature_names_out(CATEGORICAL_COLUMNS)
        return state.join(pd.DataFrame(one_hot, visits.index, one_hot_names))


class ContextInputs:
    """`PaperInputs` plus the recent history, the surrounding traffic and precedent features.

    A visit's precedents are its `precedent_count` nearest neighbours among the training visits.
    The stored attributes `past`, `past_flights` and `past_places` hold the training visits'
    `PRECEDENT_COLUMNS`, flight hashes and entry embeddings.
    """

    def __init__(self, train_visits: pd.DataFrame, precedent_count: int) -> None:
        self.paper = PaperInputs(train_visits)
        self.precedent_count = min(precedent_count, len(train_visits))
        self.past = {name: train_visits[name].to_numpy(float) for name in PRECEDENT_COLUMNS}
        self.past_flights = hash_flight_ids(train_visits)
        self.past_places = _embed_entry_states(train_visits)

    def transform(self, visits: pd.DataFrame) -> pd.DataFrame:
        """Return the feature matrix of `visits`, with the same index."""
        track_rad = np.radians(visits["entry_track_deg"])
        rate_fpm = visits["entry_vertical_rate_fpm"]
        margin_ft = np.where(rate_fpm > 0, visits["below_ceiling_ft"], visits["above_floor_ft"])
        return (
            self.paper.transform(visits)
            .join(visits[CONTEXT_COLUMNS].astype(float))
            .assign(
                track_east=np.sin(track_rad),
                track_north=np.cos(track_rad),
                off_level_ft=(visits["entry_altitude_ft"] + 500) % 1000 - 500,
                to_floor_or_ceiling_min=np.where(
                    rate_fpm.abs() > 200, np.minimum(margin_ft / rate_fpm.abs().clip(1), 30), 30
                ),
                **self._compute_precedent_features(visits),
            )
        )

    def _compute_precedent_features(self, visits: pd.DataFrame) -> dict[str, np.ndarray]:
        """Return inverse-square-distance weighted means over each visit's precedents."""
        ranks = list(range(1, self.precedent_count + 1))
        distances, indices = KDTree(self.past_places).query(_embed_entry_states(visits), k=ranks)
        # Precedents from the visit's flight would leak its label during training.
        is_other_flight = self.past_flights[indices] != hash_flight_ids(visits)[:, None]
        weights = is_other_flight / (distances + 0.5) ** 2
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)

        precedents = {name: values[indices] for name, values in self.past.items()}
        entries = {name: visits[name].to_numpy(float)[:, None] for name in ENTRY_STATE_COLUMNS}
        chord_deg = precedents["entry_track_deg"] + precedents["course_change_deg"]
        turn_deg = (chord_deg - entries["entry_track_deg"] + 180) % 360 - 180
        quantities = {
            "distance": distances,
            "turn_to_their_chord_deg": turn_deg,
            "chord_right_share": turn_deg > 3,
            "chord_left_share": turn_deg < -3,
            "speed_excess_kt": precedents["entry_groundspeed_kt"] - entries["entry_groundspeed_kt"],
            **{
                name: precedents[name]
                for name in ("duration_s", "speed_rate_mps2", "course_change_deg")
            },
            **{
                f"{action}_{side}_share": precedents[f"{action}_action"] == sign
                for action in ("speed", "vertical", "course")
                for side, sign in (("plus", 1), ("minus", -1))
            },
        }
        return {
            f"precedent_{name}": (values * weights).sum(axis=1)
            for name, values in quantities.items()
        }


def hash_flight_ids(visits: pd.DataFrame) -> np.ndarray:
    """Return a 64-bit hash of each visit's `flight_id`, which is stable between processes."""
    return pd.util.hash_pandas_object(visits["flight_id"], index=False).to_numpy()


def _get_categories(visits: pd.DataFrame) -> np.ndarray:
    return visits[CATEGORICAL_COLUMNS].astype(object).fillna("unknown").to_numpy()


def _embed_entry_states(visits: pd.DataFrame) -> np.ndarray:
    """Return coordinates in which 10 NM, 7° of track, 4,000 ft and 600 ft/min each equal 1."""
    latitude_rad, longitude_rad, track_rad = (
        np.radians(visits[f"entry_{name}_deg"]) for name in ("latitude", "longitude", "track")
    )
    unit_vector = [
        np.cos(latitude_rad) * np.cos(longitude_rad),
        np.cos(latitude_rad) * np.sin(longitude_rad),
        np.sin(latitude_rad),
    ]
    return np.column_stack(
        [
            *(component * EARTH_RADIUS_NM / 10 for component in unit_vector),
            8 * np.cos(track_rad),
            8 * np.sin(track_rad),
            visits["entry_altitude_ft"] / 4000,
            visits["entry_vertical_rate_fpm"].fillna(0) / 600,
        ]
    )
