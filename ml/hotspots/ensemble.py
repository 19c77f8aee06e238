"""An ensemble that perturbs each flight with the residuals of similar past flights."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from ml.hotspots.scenario import ForecastScenario
from warehouse.core.jit import Floats, Ints
from warehouse.core.prediction.state import ALTITUDE, LATITUDE, LONGITUDE, TRACK
from warehouse.core.units import S_PER_HOUR, S_PER_MIN
from warehouse.features.hotspots.residuals import (
    ALTITUDE_ERROR,
    DELAY_ERROR,
    measure_residuals,
    perturb_samples,
)
from warehouse.settings.forecast import ForecastSettings

# Each of these differences between two flights is one unit of distance in feature space.
START_SCALE_S, POSITION_SCALE_DEG, ALTITUDE_SCALE_FT = 900.0, 2.0, 4000.0
FLAG_WEIGHT = 100.0
"""The distance between flights that differ in having a report, or in having a plan."""
PROFILE_LEADS_MIN = (0, 5, 15, 30, 45)
MIN_MEASURED_S = 120.0
MAX_FLIGHTS_PER_FORECAST = 500
AVAILABILITY_MARGIN_S = 5 * S_PER_MIN
ASSUMED_SAMPLE_COUNT = 1000


class ResidualSamples(NamedTuple):
    """Arrays by past forecast and flight. The order of the fields is part of the stored format."""

    available_s: Floats
    """The epoch seconds from which all the flight's residuals could be measured."""
    features: Floats
    residuals: Floats
    """By step, and by `DELAY_ERROR`, `CROSS_TRACK_ERROR` and `ALTITUDE_ERROR`."""
    step_s: Floats

    def select_available(self, scenario: ForecastScenario) -> ResidualSamples:
        """Return the samples that were available at the start of `scenario`, at its grid step."""
        context = scenario.context
        rows = (self.available_s < context.start_s) & (self.step_s == context.parameters.step_s)
        return ResidualSamples._make(column[rows] for column in self)

    def save_npz(self, path: Path) -> None:
        """Write the fields to `path`, with the residuals in single precision."""
        np.savez(path, *self._replace(residuals=self.residuals.astype(np.float32)))

    @classmethod
    def load_npz(cls, path: Path) -> Self:
        """Read the samples that `save_npz` wrote to `path`."""
        with np.load(path) as archive:
            return cls._make(column.astype(float) for column in archive.values())

    @classmethod
    def from_parts(cls, parts: Sequence[ResidualSamples]) -> Self:
        """Concatenate `parts`, padding shorter series of residuals with their last value."""
        if not parts:
            return cls(np.empty(0), np.empty((0, 0)), np.empty((0, 1, 3)), np.empty(0))
        steps = np.arange(max(part.residuals.shape[1] for part in parts))
        padded = [
            part._replace(residuals=part.residuals.take(steps, 1, mode="clip")) for part in parts
        ]
        return cls._make(map(np.concatenate, zip(*padded, strict=True)))


class ResidualEnsemble(NamedTuple):
    """One series of residuals per member and flight, which also applies to changed trajectories."""

    residuals: Floats
    draws: Ints
    """By perturbed member and flight, a row of `residuals`."""
    step_s: float
    is_measured: bool
    """False if the residuals are assumed."""

    @property
    def member_count(self) -> int:
        """The count of perturbed members, which excludes the control."""
        return len(self.draws)

    def generate_member(self, member_index: int, samples: Floats, flight_indices: Ints) -> Floats:
        """Perturb `samples`, which are those of `flight_indices`. Member 0 is the control."""
        if member_index == 0:
            return samples
        perturbed, draws = np.empty(samples.shape), self.draws[member_index - 1, flight_indices]
        perturb_samples(samples, self.residuals, draws, self.step_s, perturbed)
        return perturbed


def collect_residuals(
    scenario: ForecastScenario, predicted: Floats, flown: Floats
) -> ResidualSamples:
    """Measure the residuals of `predicted` from `flown`, filling gaps forwards, else backwards."""
    step_s = scenario.context.parameters.step_s
    residuals = measure_residuals(predicted, flown, step_s)
    is_measured = ~np.isnan(residuals[:, :, DELAY_ERROR])
    is_usable = is_measured.sum(axis=1) * step_s >= MIN_MEASURED_S
    flights = np.flatnonzero(is_usable & is_near_sectors(scenario, predicted))
    flights = flights[:: len(flights) // MAX_FLIGHTS_PER_FORECAST + 1]
    first_steps = is_measured.argmax(axis=1)[:, None]
    source_steps = np.where(is_measured, np.arange(residuals.shape[1]), first_steps)
    available_s = scenario.context.start_s + scenario.span_s + AVAILABILITY_MARGIN_S
    return ResidualSamples(
        np.full(len(flights), available_s),
        compute_flight_features(scenario, predicted)[flights],
        residuals[flights[:, None], np.maximum.accumulate(source_steps, axis=1)[flights]],
        np.full(len(flights), step_s),
    )


def is_near_sectors(scenario: ForecastScenario, samples: Floats) -> np.ndarray:
    """Return a mask of the flights that come within 1° of the sectors' bounding box.

    With no sectors, it selects every flight that is airborne at any step.
    """
    vertices = scenario.airspace.volumes.edges.reshape(-1, 2)
    if not len(vertices):
        return np.asarray(~np.isnan(samples[:, :, LATITUDE]).all(axis=1))
    latitudes_deg, longitudes_deg = samples[:, ::4, LATITUDE], samples[:, ::4, LONGITUDE]
    (west, south), (east, north) = vertices.min(axis=0) - 1, vertices.max(axis=0) + 1
    is_inside = (south < latitudes_deg) & (latitudes_deg < north)
    is_inside &= (longitudes_deg - west) % 360 < east - west
    return np.asarray(is_inside.any(axis=1))


def compute_flight_features(scenario: ForecastScenario, samples: Floats) -> Floats:
    """Return, by flight, the features known at issue time by which similar flights are found."""
    step_s, flights = scenario.context.parameters.step_s, np.arange(len(samples))
    first_steps = (~np.isnan(samples[:, :, LATITUDE])).argmax(axis=1)
    first_samples = np.nan_to_num(samples[flights, first_steps])
    lead_steps = (np.array(PROFILE_LEADS_MIN) * S_PER_MIN / step_s).astype(int)
    profile_steps = (first_steps[:, None] + lead_steps).clip(max=samples.shape[1] - 1)
    profiles_ft = np.nan_to_num(samples[flights[:, None], profile_steps, ALTITUDE])
    flags = (scenario.identities[name].is_valid().to_numpy() for name in ("seen_at", "version"))
    tracks_rad = np.radians(first_samples[:, TRACK])
    return np.column_stack(
        [
            *(FLAG_WEIGHT * flag for flag in flags),
            first_steps * step_s / START_SCALE_S,
            first_samples[:, [LATITUDE, LONGITUDE]] / POSITION_SCALE_DEG,
            *(np.sin(tracks_rad), np.cos(tracks_rad)),
            profiles_ft / ALTITUDE_SCALE_FT,
        ]
    )


def draw_ensemble(
    scenario: ForecastScenario,
    samples: Floats,
    residual_samples: ResidualSamples,
    settings: ForecastSettings,
    seed: int = 0,
) -> ResidualEnsemble:
    """Draw each flight's residuals from its nearest neighbours among `residual_samples`.

    If fewer than `settings.min_error_flights` were available at issue time, assumed ones are used.
    """
    rng, step_s = np.random.default_rng(seed), scenario.context.parameters.step_s
    available, shape = residual_samples.select_available(scenario), (settings.members, len(samples))
    if len(available.residuals) < settings.min_error_flights:
        residuals = _generate_assumed_residuals(samples.shape[1], step_s, settings, rng)
        is_unseen = scenario.identities["seen_at"].is_null().to_numpy()
        half_count = ASSUMED_SAMPLE_COUNT // 2
        draws = rng.integers(half_count, size=shape) + is_unseen * half_count
        return ResidualEnsemble(residuals, draws, step_s, is_measured=False)
    ranks = np.arange(min(settings.analogues, len(available.residuals))) + 1
    features = compute_flight_features(scenario, samples)
    _, neighbours = KDTree(available.features).query(features, ranks)
    draws = neighbours[np.arange(len(samples)), rng.integers(len(ranks), size=shape)]
    return ResidualEnsemble(
        available.residuals, np.ascontiguousarray(draws), step_s, is_measured=True
    )


def _generate_assumed_residuals(
    step_count: int, step_s: float, settings: ForecastSettings, rng: np.random.Generator
) -> Floats:
    """Return random residuals. The second half, for unseen flights, has departure delays too."""
    count, leads_s = ASSUMED_SAMPLE_COUNT, step_s * np.arange(step_count)
    residuals = np.zeros((count, step_count, 3))
    residuals[:, :, DELAY_ERROR] = rng.normal(0, settings.assumed_pace_error, (count, 1)) * leads_s
    departure_std_s = settings.assumed_departure_error_min * S_PER_MIN
    residuals[count // 2 :, :, DELAY_ERROR] += rng.normal(0, departure_std_s, (count // 2, 1))
    change_probability = settings.assumed_level_changes_per_hour * step_s / S_PER_HOUR
    has_change = rng.random((count, step_count)) < change_probability
    changes_ft = has_change * rng.choice([-2000, 2000], (count, 1))
    residuals[:, :, ALTITUDE_ERROR] = changes_ft.cumsum(axis=1)
    return residuals
