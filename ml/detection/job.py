"""The entry points of `train detection` and `predict detection`."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ml.common.drivers import TrainingOptions
from ml.common.provenance import read_provenance
from ml.common.splits import assign_time_folds
from ml.detection.analyses import analyze_network
from ml.detection.dataset import read_training_records, read_unscored_records
from ml.detection.evaluation import (
    compute_calibration_checks,
    compute_metrics,
    cross_validate_models,
)
from ml.detection.export import export_networks
from ml.detection.fitting import fit_networks
from ml.detection.network import DetectionNetwork
from ml.detection.scoring import score_records
from ml.detection.storage import (
    load_networks,
    load_training_period,
    save_networks,
    save_training_period,
)
from ml.detection.structure import learn_structure
from ml.detection.variables import POOLED_NETWORK, TARGET, VARIABLES
from warehouse.errors import SectorwiseError
from warehouse.settings.detection import DetectionSettings
from warehouse.store.runs import JobResult, find_latest_model
from warehouse.store.workspace import Workspace

JOB_NAME = "detection"

log = logging.getLogger(__name__)


def train_detection_networks(workspace: Workspace, options: TrainingOptions) -> JobResult:
    """Cross-validate the networks, then fit them to all records and analyze them."""
    settings = workspace.settings.detection
    records = read_training_records(workspace, settings.max_records)
    folds = _assign_folds(records, settings)
    log.info("Fitting networks to %s potential conflicts.", f"{len(records):,}")
    held_out = cross_validate_models(records, folds, settings, options.seed)
    held_out_rows = pd.concat(scores.rows for scores in held_out.network_scores)

    parents = learn_structure(records, settings, options.seed)
    networks = fit_networks(records, parents, settings, options.seed)
    omitted_variables = [name for name in VARIABLES if name not in parents]

    def save_models(directory: Path) -> None:
        save_networks(networks, directory)
        export_networks(networks, directory)
        save_training_period(records["probed_at"], directory)

    return JobResult(
        job=JOB_NAME,
        command="train",
        settings=settings,
        seed=options.seed,
        provenance=_collect_provenance(workspace, records),
        data=_describe_records(records) | {"left_out": omitted_variables},
        metrics=list(compute_metrics(held_out, settings.interval)),
        tables={
            **_analyze_networks(networks, records, settings),
            "detection_checks": compute_calibration_checks(held_out, settings.interval),
            "conflict_probabilities": held_out_rows.assign(is_held_out=True),
        },
        save_models=save_models,
    )


def predict_detections(workspace: Workspace) -> JobResult:
    """Score one batch of the potential conflicts that the latest networks have not scored."""
    settings = workspace.settings.detection
    model_run_id, model_directory = find_latest_model(workspace, JOB_NAME)
    records, has_more = read_unscored_records(workspace, model_run_id)
    if records.empty:
        return JobResult(job=JOB_NAME, command="predict", settings=settings, is_empty=True)
    networks = load_networks(model_directory)
    rows = pd.concat(scores.rows for scores in score_records(networks, records))
    rows["is_held_out"] = ~rows["probed_at"].between(*load_training_period(model_directory))
    return JobResult(
        job=JOB_NAME,
        command="predict",
        settings=settings,
        provenance=_collect_provenance(workspace, records),
        data=_describe_records(records),
        tables={"conflict_probabilities": rows.assign(model_run_id=model_run_id)},
        has_more=has_more,
    )


def run_demo(workspace: Workspace) -> Iterator[JobResult]:
    """Train the networks with the default options."""
    yield train_detection_networks(workspace, TrainingOptions())


def _assign_folds(records: pd.DataFrame, settings: DetectionSettings) -> np.ndarray:
    """Return each record's fold, or raise if `records` are too few or have no positive label."""
    usable_count = records["workload"].count()
    if usable_count >= max(settings.min_records, settings.known_share * len(records)):
        folds = assign_time_folds(records["second_flight_id"], records["probed_at"], settings.folds)
        if len(np.unique(folds)) > 1:
            if records[TARGET].any():
                return folds
            raise SectorwiseError(
                "No potential conflict was followed by an action, so there is nothing to learn; "
                "check marts.controller_actions, and drop_reason in marts.clearances."
            )
    raise SectorwiseError(
        f"Training needs {settings.min_records} potential conflicts, at different times and with "
        f"traffic before them, and there are {usable_count}; load more days of tracks, and sectors."
    )


def _analyze_networks(
    networks: dict[str, DetectionNetwork], records: pd.DataFrame, settings: DetectionSettings
) -> dict[str, pd.DataFrame]:
    """Return the analyses of all `networks`, by table of `results`."""
    records_by_network = dict(iter(records.groupby("sector_id"))) | {POOLED_NETWORK: records}
    analyses = {
        name: analyze_network(network, records_by_network[name], settings)
        for name, network in networks.items()
    }
    return {
        table_name: pd.concat(
            tables[table_name].assign(network=name) for name, tables in analyses.items()
        )
        for table_name in analyses[POOLED_NETWORK]
    }


def _collect_provenance(workspace: Workspace, records: pd.DataFrame) -> set[str]:
    return {
        *records["provenance"],
        *read_provenance(workspace, "raw.sector_volumes", "raw.configurations", "raw.capacities"),
        *({"inferred"} & set(records["label_source"])),
    }


def _describe_records(records: pd.DataFrame) -> dict[str, Any]:
    return {
        "record_count": len(records),
        "inferred_count": int((records["label_source"] == "inferred").sum()),
        "first_day": records["probed_at"].min().date().isoformat(),
        "last_day": records["probed_at"].max().date().isoformat(),
    }
