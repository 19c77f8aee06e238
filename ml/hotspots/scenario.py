"""The input of a forecast: the traffic known at the issue time, on the forecast's time grid."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache, partial

from ml.trajectories.models import load_model_as_of
from warehouse.core.epoch import to_epoch_s
from warehouse.core.jit import Floats
from warehouse.core.prediction.predictor import TrajectoryPredictor
from warehouse.core.units import S_PER_MIN
from warehouse.features.hotspots.parameters import build_hotspot_parameters
from warehouse.features.hotspots.snapshots import SnapshotContext, get_performance_categories
from warehouse.store.predictors import predictor_for
from warehouse.store.traffic import (
    NoTrafficError,
    TrafficScenario,
    compute_forecast_window,
    read_traffic_as_of,
)
from warehouse.store.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class ForecastScenario(TrafficScenario):
    """A traffic scenario in which flights with no plan follow the learned trajectory model."""

    issued_at: datetime
    context: SnapshotContext
    """Its `start_s` is the first grid time at or after `issued_at`."""
    horizon_s: float
    span_s: float
    """The horizon plus the run-out."""
    learned_flight_count: int = 0
    """How many flights follow the learned trajectory model."""

    @property
    def step_count(self) -> int:
        """The count of grid times within `span_s`."""
        return int(self.span_s // self.context.parameters.step_s) + 1

    def predict_samples(self) -> Floats:
        """Predict every flight, and return `samples[flight, step, column]` on the time grid."""
        start_s, step_s = self.context.start_s, self.context.parameters.step_s
        return self.flights.predict(start_s, self.span_s, step_s).samples


def read_forecast_scenario(
    workspace: Workspace, issued_at: datetime, predictor: TrajectoryPredictor | None = None
) -> ForecastScenario:
    """Read the traffic as of `issued_at`, and apply the trajectory model that was trained by then.

    Pass the day's `predictor` to avoid rebuilding it for each issue time.
    """
    settings, issued_s = workspace.settings, to_epoch_s(issued_at)
    model = load_model_as_of(workspace, issued_s)
    traffic = read_traffic_as_of(
        workspace, issued_at, predictor, with_recent_reports=model is not None
    )
    flights, learned_flight_count = traffic.flights, 0
    if model and traffic.recent_reports:
        since_s = issued_s - settings.imitation.recent_min * S_PER_MIN
        flights, learned_flight_count = model.apply_to_flights(
            flights, traffic.recent_reports, since_s, settings.tracks.max_gap_s
        )
    start_s, horizon_s, run_out_s = compute_forecast_window(
        settings, issued_at, has_plans=traffic.has_plans
    )
    categories = get_performance_categories(traffic.identities["aircraft_type"].to_pylist())
    parameters = build_hotspot_parameters(settings)
    return ForecastScenario(
        **vars(replace(traffic, flights=flights, recent_reports=None)),
        issued_at=issued_at,
        context=SnapshotContext(start_s, traffic.airspace, categories, parameters),
        horizon_s=horizon_s,
        span_s=horizon_s + run_out_s,
        learned_flight_count=learned_flight_count,
    )


def iterate_forecast_scenarios(
    workspace: Workspace, issue_times: Iterable[datetime]
) -> Iterator[ForecastScenario]:
    """Yield the scenario of each of `issue_times`, skipping those with no traffic."""
    get_predictor = lru_cache(1)(partial(predictor_for, workspace))
    for issued_at in issue_times:
        with suppress(NoTrafficError):
            yield read_forecast_scenario(workspace, issued_at, get_predictor(issued_at.date()))
