"""The scenarios that agents are trained and tested on, and their file of plain arrays.

The file's array names and JSON keys, such as `skies`, are part of the workspace format.
"""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ml.resolution.baseline import HotspotBaseline
from ml.resolution.case import ResolutionCase, TargetHotspot
from ml.resolution.config import ResolutionConfig
from warehouse.core.aircraft.performance import AIRCRAFT
from warehouse.core.prediction.state import STATE, WAYPOINT, Scene
from warehouse.core.trajectories import TimeWindow, TrajectorySet
from warehouse.core.weather import Weather
from warehouse.features.hotspots.parameters import HotspotParameters

SPLITS = ("training", "test")


@dataclass(frozen=True)
class ScenarioDataset:
    """The cases of both splits. A scenario is one case."""

    training: list[ResolutionCase]
    test: list[ResolutionCase]
    lead_min: float
    """Every hotspot was forecast at least this far ahead."""
    provenance: list[str]


def write_dataset(dataset: ScenarioDataset, path: Path) -> None:
    """Write `dataset` to `path`. Shared arrays, such as a day's weather, are written once."""
    arrays: dict[str, Any] = {}
    names_by_id: dict[int, str] = {}

    def register_array(array: np.ndarray) -> str:
        name = names_by_id.setdefault(id(array), f"a{len(names_by_id)}")
        arrays[name] = array
        return name

    def serialize_baseline(baseline: HotspotBaseline) -> dict[str, Any]:
        states, (waypoints, aircraft, weather) = (
            baseline.trajectories.states,
            baseline.trajectories.scene,
        )
        return {
            "records": [register_array(array) for array in (states, waypoints, aircraft)],
            "weather": [register_array(array) for array in weather[:-1]],
            "has_weather": weather.is_known,
            "grid": [baseline.start_s, baseline.step_count],
        }

    baselines = list(dict.fromkeys(case.baseline for case in dataset.training + dataset.test))
    index = {
        "lead_min": dataset.lead_min,
        "provenance": dataset.provenance,
        "skies": [serialize_baseline(baseline) for baseline in baselines],
    }
    for split in SPLITS:
        cases = getattr(dataset, split)
        index[split] = [[baselines.index(case.baseline), *case.target] for case in cases]
    np.savez(path, index=json.dumps(index, default=np.ndarray.tolist), **arrays)


@lru_cache(1)
def read_dataset(
    path: Path, config: ResolutionConfig, parameters: HotspotParameters
) -> ScenarioDataset:
    """Read the dataset at `path`. The last result is cached, so environments share it."""
    with np.load(path) as file:
        arrays = dict(file)
    index = json.loads(arrays["index"].item())
    baselines = [_deserialize_baseline(entry, arrays, parameters) for entry in index["skies"]]
    training, test = (
        [
            ResolutionCase(
                baselines[baseline_index],
                TargetHotspot(np.array(flights), np.array(entry_steps), first_step, complexity_pct),
                config,
            )
            for baseline_index, flights, entry_steps, first_step, complexity_pct in index[split]
        ]
        for split in SPLITS
    )
    return ScenarioDataset(training, test, index["lead_min"], index["provenance"])


def _deserialize_baseline(
    entry: dict[str, Any], arrays: dict[str, np.ndarray], parameters: HotspotParameters
) -> HotspotBaseline:
    """Rebuild a baseline from its index `entry`, which names its `arrays`."""
    states, waypoints, aircraft = (
        arrays[name].view(dtype)
        for name, dtype in zip(entry["records"], (STATE, WAYPOINT, AIRCRAFT), strict=True)
    )
    weather = Weather._make([*(arrays[name] for name in entry["weather"]), entry["has_weather"]])
    scene, window = Scene(waypoints, aircraft, weather), TimeWindow(*entry["grid"])
    return HotspotBaseline(TrajectorySet(states, scene, parameters.step_s, window), parameters)
