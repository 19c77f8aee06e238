"""The stored hotspot model, and the part of it that a forecast may use at its issue time."""

import json
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from ml.hotspots.complexity import fit_calibration
from ml.hotspots.dataset import read_snapshots_as_of
from ml.hotspots.ensemble import ResidualSamples
from warehouse.errors import SectorwiseError
from warehouse.features.hotspots.calibration import ComplexityCalibration
from warehouse.features.hotspots.metrics import METRIC_NAMES
from warehouse.store.runs import find_latest_model
from warehouse.store.workspace import Workspace

FINALIZATION_DELAY = timedelta(hours=1)
"""Later reports cannot change a flight whose last report is this old."""


class HotspotModel(NamedTuple):
    """What training stores. The file names and JSON keys are part of the workspace format."""

    calibration: ComplexityCalibration
    residual_samples: ResidualSamples
    trained_until: datetime
    """The time of the last snapshot in the calibration's training data."""

    def save_files(self, directory: Path) -> None:
        """Write the model's files into `directory`."""
        self.calibration.save_npz(directory / "calibration.npz")
        self.residual_samples.save_npz(directory / "errors.npz")
        metadata = {"until": self.trained_until.isoformat(), "metrics": METRIC_NAMES}
        (directory / "facts.json").write_text(json.dumps(metadata))

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        """Read the model in `directory`, refusing one that was trained on other metrics."""
        metadata = json.loads((directory / "facts.json").read_text())
        if tuple(metadata["metrics"]) != METRIC_NAMES:
            raise SectorwiseError(
                "The stored model was trained on other metrics; run `sectorwise train hotspots`."
            )
        return cls(
            ComplexityCalibration.load_npz(directory / "calibration.npz"),
            ResidualSamples.load_npz(directory / "errors.npz"),
            datetime.fromisoformat(metadata["until"]),
        )


class ForecastArtifacts(NamedTuple):
    """The fitted inputs of one forecast."""

    residual_samples: ResidualSamples
    calibration: ComplexityCalibration | None
    reference_snapshots: pd.DataFrame | None = None
    """With no calibration, the past snapshots; the forecast adds its own and fits one."""


def load_latest_hotspot_model(workspace: Workspace) -> HotspotModel | None:
    """Load the model of the latest training, or return None if there is no usable one."""
    try:
        return HotspotModel.from_directory(find_latest_model(workspace, "hotspots")[1])
    except SectorwiseError:
        return None


def select_artifacts_as_of(
    workspace: Workspace, issued_at: datetime, model: HotspotModel | None
) -> ForecastArtifacts:
    """Return the artifacts of `model`, refitting a calibration that postdates `issued_at`.

    The residuals are filtered by issue time later, in `draw_ensemble`.
    """
    residual_samples = model.residual_samples if model else ResidualSamples.from_parts([])
    finalized_until = issued_at - FINALIZATION_DELAY
    if model and model.trained_until + FINALIZATION_DELAY <= finalized_until:
        return ForecastArtifacts(residual_samples, model.calibration)
    settings = workspace.settings.complexity
    snapshots = read_snapshots_as_of(workspace, finalized_until)
    if len(snapshots) < settings.min_snapshots:
        return ForecastArtifacts(residual_samples, None, snapshots)
    return ForecastArtifacts(residual_samples, fit_calibration(snapshots, settings))
