"""Cross-validates the network and its baselines, and scores their held-out probabilities."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtri

from ml.detection.fitting import fit_networks
from ml.detection.scoring import ScoredRecords, score_records
from ml.detection.structure import select_paper_structure
from ml.detection.variables import TARGET
from warehouse.settings.detection import DetectionSettings
from warehouse.store.runs import Metric

MODEL_NAMES = ("base_rate", "sector_rate", "xgboost", "network")
OCCUPANCY_BANDS = {
    "20%": (0, 0.25),
    "30%": (0.25, 0.35),
    "40%": (0.35, 0.45),
    "70%": (0.65, 0.75),
    "80%": (0.75, 0.85),
    "90%": (0.85, np.inf),
}
"""The paper's six bands, as half-open ranges of the share of the sector's maximum occupancy."""
_SECTOR_RATE_PRIOR_RECORDS = 20
_RECORDS_PER_BIN, _MAX_BIN_COUNT = 50, 10


class HeldOutDetections(NamedTuple):
    """The probabilities of `records`, each from models that were fitted without its fold."""

    records: pd.DataFrame
    probabilities: pd.DataFrame
    """A column for each of `MODEL_NAMES`."""
    network_scores: list[ScoredRecords]
    """One item per fold and network."""


def cross_validate_models(
    records: pd.DataFrame, folds: np.ndarray, settings: DetectionSettings, seed: int
) -> HeldOutDetections:
    """Score each fold of `records` with models, cut points included, fitted to the other folds."""
    probabilities = pd.DataFrame(np.nan, records.index, MODEL_NAMES)
    network_scores: list[ScoredRecords] = []
    for fold in np.unique(folds):
        is_test = folds == fold
        train_records, test_records = records[~is_test], records[is_test]
        # Learned arcs only connect inputs, so they cannot change detection given its four areas.
        parents = select_paper_structure(train_records, settings)
        networks = fit_networks(train_records, parents, settings, seed)
        network_scores += score_records(networks, test_records)

        base_rate = (train_records[TARGET].sum() + 0.5) / (len(train_records) + 1)
        sector_rates = _estimate_sector_rates(train_records, base_rate)
        features = records[[name for name in parents if name != TARGET]].assign(
            sector=records["sector_id"].astype("category")
        )
        baselines = {
            "base_rate": base_rate,
            "sector_rate": test_records["sector_id"].map(sector_rates).fillna(base_rate),
            "xgboost": _predict_with_xgboost(
                features[~is_test], train_records[TARGET], features[is_test], base_rate, seed
            ),
        }
        for model_name, values in baselines.items():
            probabilities.loc[test_records.index, model_name] = values
    probabilities["network"] = pd.concat(scores.rows["probability"] for scores in network_scores)
    return HeldOutDetections(records, probabilities, network_scores)


def compute_metrics(held_out: HeldOutDetections, interval: float) -> Iterator[Metric]:
    """Yield each model's log loss and Brier score, and its gain in each over the base rate.

    A gain has a confidence interval of level `interval`, with its error clustered by hour.
    """
    labels, hours = held_out.records[TARGET], held_out.records["hour"]
    errors = held_out.probabilities.sub(labels, axis=0).abs()
    for metric_name, losses in (("log_loss", -np.log1p(-errors)), ("brier", errors**2)):
        for model_name in MODEL_NAMES:
            gains = losses["base_rate"] - losses[model_name]
            gain = gains.mean()
            residuals = (gains - gain).groupby(hours).sum()
            margin = ndtri((1 + interval) / 2) * np.sqrt(residuals @ residuals) / len(gains)
            yield Metric(model_name, TARGET, metric_name, losses[model_name].mean())
            yield Metric(
                model_name, TARGET, f"{metric_name}_gain", gain, gain - margin, gain + margin
            )


def compute_calibration_checks(held_out: HeldOutDetections, interval: float) -> pd.DataFrame:
    """Return the observed and predicted rates by occupancy band and by predicted probability."""
    records, quantiles = held_out.records, [(1 - interval) / 2, (1 + interval) / 2]
    shares = records["occupancy"] / records.groupby("sector_id")["occupancy"].transform("max")
    band_ranges = pd.IntervalIndex.from_tuples(list(OCCUPANCY_BANDS.values()), closed="left")
    bands = pd.cut(shares, band_ranges).cat.rename_categories(list(OCCUPANCY_BANDS))
    # Conflicts are rare in the paper's low bands, so six bands of equal count are reported too.
    sixths = np.ceil(shares.rank(method="first", pct=True) * len(OCCUPANCY_BANDS)).astype("Int64")
    bin_count = min(max(len(records) // _RECORDS_PER_BIN, 2), _MAX_BIN_COUNT)
    rows = []
    for model_name, probabilities in held_out.probabilities.items():
        bins = np.ceil(probabilities.rank(pct=True) * bin_count).astype(int)
        for kind, groups in (("occupancy", bands), ("sixth", sixths), ("calibration", bins)):
            for band, indices in groups.groupby(groups, observed=True).indices.items():
                count, detected_count = len(indices), records[TARGET].iloc[indices].sum()
                # The Jeffreys interval.
                low, high = betaincinv(
                    detected_count + 0.5, count - detected_count + 0.5, quantiles
                )
                row = {
                    "model": model_name,
                    "kind": kind,
                    "band": str(band),
                    "record_count": count,
                    "observed": detected_count / count,
                    "observed_low": low,
                    "observed_high": high,
                    "predicted": probabilities.iloc[indices].mean(),
                }
                if model_name == "network":
                    draws = _average_draws(held_out, indices)
                    row["predicted_low"], row["predicted_high"] = np.quantile(draws[1:], quantiles)
                rows.append(row)
    return pd.DataFrame(rows)


def _estimate_sector_rates(records: pd.DataFrame, base_rate: float) -> pd.Series:
    """Return each sector's detection rate, shrunk towards `base_rate`."""
    totals = records.groupby("sector_id")[TARGET].agg(["sum", "size"])
    prior_weight = _SECTOR_RATE_PRIOR_RECORDS
    return (totals["sum"] + prior_weight * base_rate) / (totals["size"] + prior_weight)


def _predict_with_xgboost(
    train_features: pd.DataFrame,
    train_labels: pd.Series,
    test_features: pd.DataFrame,
    base_rate: float,
    seed: int,
) -> np.ndarray:
    """Fit XGBoost to the continuous variables, stopping early on the last fifth, and predict."""
    import xgboost

    split_index = max(len(train_features) * 4 // 5, 1)
    train_matrix, validation_matrix = (
        xgboost.DMatrix(train_features.iloc[rows], train_labels.iloc[rows], enable_categorical=True)
        for rows in (slice(split_index), slice(split_index - 1, None))
    )
    parameters = {
        "objective": "binary:logistic",
        "max_depth": 3,
        "eta": 0.2,
        "max_bin": 64,
        "base_score": base_rate,
        "min_child_weight": 5,
        "seed": seed,
        # With so few columns, synchronizing more threads costs more than it saves.
        "nthread": 1,
    }
    booster = xgboost.train(
        parameters,
        train_matrix,
        80,
        evals=[(validation_matrix, "validation")],
        early_stopping_rounds=10,
        verbose_eval=0,
    )
    return booster[: booster.best_iteration + 1].inplace_predict(test_features).astype(float)


def _average_draws(held_out: HeldOutDetections, indices: np.ndarray) -> np.ndarray:
    """Return the networks' mean probability over the records at `indices`, by draw."""
    is_selected = np.zeros(len(held_out.records))
    is_selected[indices] = 1
    totals = [
        np.bincount(cells, is_selected[rows.index], len(draws)) @ draws
        for rows, cells, draws in held_out.network_scores
    ]
    # Folds share most training records, so the draws are sorted to add up as correlated errors.
    return np.sum([[total[0], *np.sort(total[1:])] for total in totals], axis=0) / len(indices)
