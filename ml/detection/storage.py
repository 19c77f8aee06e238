"""Saves and loads the networks and their training period. The JSON keys are a stored format."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from ml.detection.discretization import CutPoints
from ml.detection.network import DetectionNetwork

NETWORKS_FILE_NAME = "networks.json"
PERIOD_FILE_NAME = "period.json"


def save_networks(networks: dict[str, DetectionNetwork], directory: Path) -> None:
    """Write `networks`, by name, into `directory`."""
    document = {
        name: {
            "parents": network.parents,
            "cuts": network.cuts._asdict(),
            "concentrations": network.concentrations,
            "detection": network.detection,
            "interval": network.interval,
            "seed": network.seed,
        }
        for name, network in networks.items()
    }
    (directory / NETWORKS_FILE_NAME).write_text(json.dumps(document, default=np.ndarray.tolist))


def load_networks(directory: Path) -> dict[str, DetectionNetwork]:
    """Return the networks in `directory`, by name."""
    return {
        name: DetectionNetwork(
            {variable: tuple(parents) for variable, parents in fields["parents"].items()},
            CutPoints(**fields["cuts"]),
            {variable: np.array(rows) for variable, rows in fields["concentrations"].items()},
            np.array(fields["detection"]),
            fields["interval"],
            fields["seed"],
        )
        for name, fields in json.loads((directory / NETWORKS_FILE_NAME).read_text()).items()
    }


def save_training_period(probed_at: pd.Series, directory: Path) -> None:
    """Write the first and last of the training records' `probed_at` into `directory`."""
    period = probed_at.agg(["min", "max"]).astype(str)
    (directory / PERIOD_FILE_NAME).write_text(json.dumps(period.tolist()))


def load_training_period(directory: Path) -> tuple[pd.Timestamp, pd.Timestamp]:
    """Return the first and last `probed_at` that the networks in `directory` were fitted to."""
    first_at, last_at = json.loads((directory / PERIOD_FILE_NAME).read_text())
    return pd.Timestamp(first_at), pd.Timestamp(last_at)
