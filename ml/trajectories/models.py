"""The stored trajectory model, and its application to the flights of a forecast."""

import json
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml.trajectories.analogues import AnaloguePredictor
from ml.trajectories.imitation.policy import ImitationPolicy
from ml.trajectories.intent import ROUTE_LEADS_S, apply_intent, classify_phases
from ml.trajectories.offsets import STEP_S
from ml.trajectories.routes import MeanRoutes
from ml.trajectories.tracks import FLIGHT, ResampledTracks, concatenate_tracks, resample_tracks
from warehouse.core.prediction.predictor import Flights
from warehouse.core.units import S_PER_HOUR
from warehouse.errors import SectorwiseError
from warehouse.settings.imitation import ImitationSettings
from warehouse.store.runs import find_latest_model
from warehouse.store.workspace import Workspace

type LearnedPredictor = AnaloguePredictor | ImitationPolicy

FINALIZATION_DELAY_S = float(S_PER_HOUR)
"""Track cleaning reads later reports, but they cannot change a point that is this old."""


class TrajectoryModel(NamedTuple):
    """What training stores. The file names and JSON keys are part of the workspace format."""

    predictor: LearnedPredictor
    is_enabled: np.ndarray
    """By phase and intent part, whether it validated better than flying straight on."""
    trained_until_s: float
    """It was fitted and selected on flights that had ended by these epoch seconds."""
    library: ResampledTracks
    """Analogues from all periods. A forecast drops those that postdate it."""

    def save_files(self, directory: Path) -> None:
        """Write the model's files into `directory`."""
        predictor = self.predictor
        metadata = {"uses": self.is_enabled.tolist(), "until_s": self.trained_until_s}
        np.savez(directory / "layers.npz", *predictor.layers)
        np.savez(directory / "library.npz", *self.library)
        if isinstance(predictor, ImitationPolicy):
            routes = predictor.routes
            np.savez(directory / "routes.npz", routes.flight_counts, *routes.tracks)
        else:
            metadata["settings"] = predictor.settings.model_dump()
        (directory / "facts.json").write_text(json.dumps(metadata))

    def apply_to_flights(
        self, flights: Flights, reports: pa.Table, since_s: float, max_gap_s: float
    ) -> tuple[Flights, int]:
        """Give a predicted intent to the `flights` with no plan, and return how many got one.

        `reports` are all those from `since_s` up to the issue time, sorted by flight_id and time.
        """
        recent_tracks, source_rows = resample_tracks(reports, max_gap_s)
        # Reversed, so that `index_in` finds each flight's last segment.
        end_rows = np.flatnonzero(recent_tracks.steps_ahead == 0)[::-1]
        segments = pc.index_in(flights.flight_ids, reports["flight_id"].take(source_rows[end_rows]))
        states = flights.states
        is_eligible = segments.is_valid().to_numpy(zero_copy_only=False)
        is_eligible &= states["first_point"] == states["end_point"]
        is_eligible &= self.is_enabled[classify_phases(flights)].any(axis=1)
        flight_indices = np.flatnonzero(is_eligible)
        rows = end_rows[segments.take(flight_indices).to_numpy()]
        is_current = np.abs(recent_tracks.times_s[rows] - states["at_s"][flight_indices]) <= STEP_S
        flight_indices, rows = flight_indices[is_current], rows[is_current]
        if not len(rows):
            return flights, 0
        recent_tracks.fill_winds(flights.scene.weather, rows)
        library_flights = self.library.labels[:, FLIGHT]
        has_ended = ~np.isin(library_flights, library_flights[self.library.times_s >= since_s])
        tracks = concatenate_tracks(recent_tracks, self.library.take_rows(has_ended))
        offsets = self.predictor.predict_offsets(tracks, rows, ROUTE_LEADS_S)
        flights = apply_intent(
            flights, flight_indices, tracks.states[rows], offsets, self.is_enabled
        )
        return flights, len(rows)


def load_model_as_of(workspace: Workspace, issued_s: float) -> TrajectoryModel | None:
    """Load the latest model, if it is enabled and its training data was final by `issued_s`."""
    if not workspace.settings.imitation.use_in_forecasts:
        return None
    try:
        model = load_trajectory_model(find_latest_model(workspace, "trajectories")[1])
    except SectorwiseError:
        return None
    is_available = model.trained_until_s + FINALIZATION_DELAY_S <= issued_s
    return model if is_available and model.is_enabled.any() else None


@lru_cache(1)
def load_trajectory_model(directory: Path) -> TrajectoryModel:
    """Read the model that `TrajectoryModel.save_files` wrote to `directory`."""
    metadata = json.loads((directory / "facts.json").read_text())
    layers = _load_arrays(directory / "layers.npz")
    predictor: LearnedPredictor
    if "settings" in metadata:
        predictor = AnaloguePredictor(layers, ImitationSettings(**metadata["settings"]))
    else:
        flight_counts, *columns = _load_arrays(directory / "routes.npz")
        routes = MeanRoutes(ResampledTracks._make(columns), flight_counts)
        predictor = ImitationPolicy(layers, routes)
    library = ResampledTracks._make(_load_arrays(directory / "library.npz"))
    return TrajectoryModel(predictor, np.array(metadata["uses"]), metadata["until_s"], library)


def _load_arrays(path: Path) -> list[np.ndarray]:
    with np.load(path) as archive:
        return list(archive.values())
