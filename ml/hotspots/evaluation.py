"""Verifies forecasts and baselines against observed hotspots, and checks the calibration."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ml.hotspots.baselines import interpolate_planned_times, predict_by_dead_reckoning
from ml.hotspots.complexity import fit_calibration, is_in_busy_hours, to_snapshot_metrics
from ml.hotspots.ensemble import ResidualSamples, draw_ensemble
from ml.hotspots.ensemble_forecast import (
    MemberHotspots,
    build_match_thresholds,
    find_member_hotspots,
    forecast_ensemble,
)
from ml.hotspots.ground_truth import GroundTruth
from ml.hotspots.scenario import ForecastScenario
from warehouse.core.indices import NO_INDEX
from warehouse.core.jit import Floats
from warehouse.core.units import S_PER_MIN
from warehouse.features.hotspots.calibration import ALL_AIRSPACE, combine_components, rank_columns
from warehouse.features.hotspots.matching import HotspotEvents, match_events
from warehouse.settings.complexity import ComplexitySettings
from warehouse.settings.forecast import ForecastSettings
from warehouse.store.runs import Metric

LIKELY_MODEL, CONTROL_MODEL, PROBABILISTIC_MODEL = "forecast", "no ensemble", "probabilities"
LEAD_BIN_MIN = 5


def verify_forecast(
    scenario: ForecastScenario,
    samples: Floats,
    ground_truth: GroundTruth,
    residual_samples: ResidualSamples,
    settings: ForecastSettings,
) -> pd.DataFrame:
    """Return a row per model and forecast or observed hotspot, with whether it was matched."""
    # A hotspot just beyond the horizon may be the match of one just within it.
    extended = replace(scenario, horizon_s=scenario.span_s)
    ensemble = draw_ensemble(extended, samples, residual_samples, settings)
    forecast = forecast_ensemble(extended, samples, ensemble, settings)
    is_likely = ~(forecast.probability < settings.likely_from)
    events_by_model = {
        LIKELY_MODEL: forecast.events.take_rows(np.flatnonzero(is_likely)),
        PROBABILISTIC_MODEL: forecast.events,
        CONTROL_MODEL: _select_events_in_scope(forecast.control),
    }
    baselines = {"dead reckoning": predict_by_dead_reckoning}
    if scenario.has_plans:
        baselines["planned times"] = interpolate_planned_times
    for model, predict in baselines.items():
        member = find_member_hotspots(extended, predict(extended), np.arange(len(samples)))
        events_by_model[model] = _select_events_in_scope(member)

    is_scored = ground_truth.is_in_sector | (not scenario.has_sectors)
    parts = []
    for model, events in events_by_model.items():
        matches = match_events(events, ground_truth.events, build_match_thresholds(settings))
        forecast_columns = {
            "starts_s": events.starts_s,
            "is_matched": matches != NO_INDEX,
            "probability": forecast.probability if model == PROBABILISTIC_MODEL else 1.0,
        }
        observed_columns = {
            "starts_s": ground_truth.events.starts_s[is_scored],
            "is_matched": np.isin(np.flatnonzero(is_scored), matches),
        }
        parts.append(pd.DataFrame(forecast_columns).assign(model=model, is_observed=False))
        parts.append(pd.DataFrame(observed_columns).assign(model=model, is_observed=True))
    rows = pd.concat(parts, ignore_index=True)
    rows["lead_min"] = rows.pop("starts_s") / S_PER_MIN
    max_lead_min = min(
        scenario.horizon_s / S_PER_MIN + LEAD_BIN_MIN / 2, ground_truth.tracked_s / S_PER_MIN
    )
    return rows[rows["lead_min"] < max_lead_min].assign(issued_at=scenario.issued_at)


def _select_events_in_scope(member: MemberHotspots) -> HotspotEvents:
    return member.events.take_rows(np.flatnonzero(member.is_in_scope))


def compute_skill_by_lead(verifications: pd.DataFrame) -> pd.DataFrame:
    """Return precision, recall and F1 by model, and by lead rounded to `LEAD_BIN_MIN`."""
    leads_min = ((verifications["lead_min"] / LEAD_BIN_MIN + 0.5) // 1 * LEAD_BIN_MIN).astype(int)
    rows = verifications.assign(lead_min=leads_min)[verifications["model"] != PROBABILISTIC_MODEL]
    forecast, observed = (
        rows[rows["is_observed"] == is_observed].groupby(["model", "lead_min"])["is_matched"]
        for is_observed in (False, True)
    )
    skill = pd.DataFrame(
        {
            "precision": forecast.mean(),
            "recall": observed.mean(),
            "forecast_count": forecast.size(),
            "observed_count": observed.size(),
        }
    ).fillna({"forecast_count": 0, "observed_count": 0})
    precision, recall = skill["precision"], skill["recall"]
    return skill.assign(f1=(2 * precision * recall / (precision + recall)).fillna(0))


def compute_brier_scores(verifications: pd.DataFrame, likely_from: float) -> dict[str, float]:
    """Return the Brier scores of the probabilities and of four baselines, at positive leads."""
    is_scored = (verifications["model"] == PROBABILISTIC_MODEL) & (verifications["lead_min"] > 0)
    rows = verifications[is_scored].dropna(subset="probability")
    if rows.empty:
        return {}
    outcomes, probability = rows["is_matched"].astype(float), rows["probability"]
    predictions = {
        PROBABILISTIC_MODEL: probability,
        "yes if likely": probability >= likely_from,
        "yes if over half": probability > 0.5,
        "yes to all": 1.0,
        "base rate in hindsight": outcomes.mean(),
    }
    return {model: ((values - outcomes) ** 2).mean() for model, values in predictions.items()}


def compute_skill_metrics(
    verifications: pd.DataFrame, settings: ForecastSettings
) -> Iterator[Metric]:
    """Yield the skill by lead and the Brier scores of `verifications` as metrics."""
    for (model, lead_min), values in compute_skill_by_lead(verifications).iterrows():
        for name, value in values.dropna().items():
            yield Metric(model, f"{lead_min} min", name, value, lead_min=lead_min)
    for model, value in compute_brier_scores(verifications, settings.likely_from).items():
        yield Metric(model, "occurrence", "brier", value)


def compute_uniformity_metrics(
    training: pd.DataFrame, held_out: pd.DataFrame, settings: ComplexitySettings
) -> Iterator[Metric]:
    """Yield the Kolmogorov-Smirnov distance of `held_out` scores from the uniform distribution.

    The "quadratic mean" model omits the calibration's last step.
    """
    held_out = held_out[is_in_busy_hours(held_out, settings)]
    if training.empty or held_out.empty:
        return
    calibration, snapshots = fit_calibration(training, settings), to_snapshot_metrics(held_out)
    pooled_scale = calibration.scales[ALL_AIRSPACE]
    ranks = rank_columns(pooled_scale.metric_knots, snapshots.metrics)
    for model, scores in (
        ("calibrated", calibration.score_snapshots(snapshots) / 100),
        ("quadratic mean", combine_components(pooled_scale, ranks)[:, 0]),
    ):
        gaps = np.sort(scores) - np.arange(len(scores)) / len(scores)
        distance = max(gaps.max(), 1 / len(scores) - gaps.min())
        yield Metric(model, "complexity", "ks_distance", distance)
    yield Metric("calibrated", "complexity", "snapshot_count", len(held_out))
