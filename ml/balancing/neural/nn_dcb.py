"""The `nn-dcb` method: Algorithm 1 of the NN-DCB paper, followed by a repair.

Two small networks take one flight at a time. The first proposes a delay, which is mixed with a
random one; the second adjusts it up or down. The paper does not specify their training labels. Here
they come from the first-served schedule of the same problem, so the method needs no stored model.
"""

import copy
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from ml.balancing.deadline import SearchDeadline
from ml.balancing.kernels.options import list_option_rows
from ml.balancing.kernels.problem import UNLIMITED_CAPACITY, BalancingProblem, count_loads
from ml.balancing.reduction import encode_keys
from ml.balancing.search import SearchContext
from ml.balancing.solution import (
    BalancingSolution,
    repair_schedule,
    schedule_first_served,
    select_best_schedule,
)

# Hyperparameters from the paper.
DROPOUT = 0.3
LEARNING_RATE = 1e-4
PLATEAU_EPOCHS = 10
EARLY_STOPPING_EPOCHS = 20
# Hyperparameters that the paper does not specify.
HIDDEN_SIZE = 64
BATCH_SIZE = 256
MAX_EPOCHS = 100
VALIDATION_FRACTION = 0.2
ITERATION_COUNT = 500
ADJUSTMENT_MIN = 1
INITIAL_ALPHA = 0.8


def solve_with_nn_dcb(problem: BalancingProblem, context: SearchContext) -> BalancingSolution:
    """Train both networks on `problem`, sample schedules from them, and repair the best."""
    torch.manual_seed(context.settings.seed)
    features = _compute_flight_features(problem)
    label_delays = schedule_first_served(problem) - problem.min_delays
    max_label_min = max(int(label_delays.max()), 1)
    labels = torch.tensor(label_delays / max_label_min, dtype=torch.float32)[:, None]
    proposals, diving_loss = _fit_and_predict(
        features, labels, context.deadline.allocate_fraction(0.4)
    )
    errors_min = (proposals - labels) * max_label_min
    error_labels = torch.cat([errors_min > ADJUSTMENT_MIN / 2, errors_min < -ADJUSTMENT_MIN / 2], 1)
    decisions, branching_loss = _fit_and_predict(
        features, error_labels.float(), context.deadline.allocate_fraction(0.6)
    )

    decreases, increases = (decisions > 0.5).numpy().astype(np.int64).T
    proposals_min = proposals[:, 0].numpy() * max_label_min
    adjustments_min = ADJUSTMENT_MIN * (increases - decreases)
    rng, alpha = np.random.default_rng(context.settings.seed), INITIAL_ALPHA
    best_delays, deadline = None, context.deadline.allocate_fraction(0.9)
    for _ in range(ITERATION_COUNT):
        random_min = rng.uniform(0, max_label_min, len(label_delays))
        mixed_min = alpha * proposals_min + (1 - alpha) * random_min
        extra_delays = np.rint(mixed_min).astype(np.int64) + adjustments_min
        delays = (problem.min_delays + extra_delays).clip(problem.min_delays, problem.max_delays)
        # The paper accepts only valid schedules. They are rare, so the least overloaded is used.
        best_delays = (
            delays if best_delays is None else select_best_schedule(problem, best_delays, delays)
        )
        alpha = max(alpha - 0.05, 0) if best_delays is delays else alpha + 0.02 * (1 - alpha)
        if not deadline.remaining_s:
            break
    assert best_delays is not None
    statistics = {
        "diving_validation_loss": diving_loss,
        "branching_validation_loss": branching_loss,
        "overload_before_repair": float(problem.compute_overload(best_delays)),
        "cost_before_repair": problem.compute_cost(best_delays),
    }
    return BalancingSolution(repair_schedule(problem, best_delays), statistics=statistics)


def _compute_flight_features(problem: BalancingProblem) -> Tensor:
    """Return standardized features of each flight's times, row count and row utilization."""
    keys = encode_keys(problem, problem.min_delays)
    row_offsets, rows = list_option_rows(problem, keys, problem.capacities < UNLIMITED_CAPACITY)
    flight_count, row_counts = len(keys), np.diff(row_offsets)
    entry_flights = np.repeat(np.arange(flight_count), row_counts)
    utilization = (count_loads(problem, problem.min_delays) / np.maximum(problem.capacities, 1))[
        rows
    ]
    max_utilization = np.zeros(flight_count)
    np.maximum.at(max_utilization, entry_flights, utilization)
    times_of_day_rad = 2 * np.pi / 1440 * np.stack([problem.departs_min, problem.arrives_min])
    features = np.column_stack(
        [
            *np.sin(times_of_day_rad),
            *np.cos(times_of_day_rad),
            problem.arrives_min - problem.departs_min,
            row_counts,
            max_utilization,
            np.bincount(entry_flights, utilization, flight_count) / np.maximum(row_counts, 1),
            np.bincount(entry_flights, utilization > 1, flight_count),
        ]
    )
    return torch.tensor(
        (features - features.mean(0)) / (features.std(0) + 1e-9), dtype=torch.float32
    )


def _fit_and_predict(
    features: Tensor, labels: Tensor, deadline: SearchDeadline
) -> tuple[Tensor, float]:
    """Train a three-layer network, and return its outputs for `features` and validation loss."""
    layer_sizes = [features.shape[1], HIDDEN_SIZE, HIDDEN_SIZE, labels.shape[1]]
    layers = [
        nn.Linear(input_size, output_size) for input_size, output_size in pairwise(layer_sizes)
    ]
    for layer in layers:
        nn.init.xavier_uniform_(layer.weight)
    network = nn.Sequential(
        *(layers[0], nn.ReLU(), nn.Dropout(DROPOUT)),
        *(layers[1], nn.ReLU(), nn.Dropout(DROPOUT)),
        layers[2],
    )
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, "min", 0.5, PLATEAU_EPOCHS)
    loss_function = nn.BCEWithLogitsLoss()
    indices = torch.randperm(len(features))
    validation_count = max(int(VALIDATION_FRACTION * len(features)), 1)
    validation_indices, train_indices = indices[:validation_count], indices[validation_count:]

    best_network, best_loss, best_epoch = network, np.inf, 0
    for epoch in range(MAX_EPOCHS):
        network.train()
        for batch in train_indices[torch.randperm(len(train_indices))].split(BATCH_SIZE):
            optimizer.zero_grad()
            loss_function(network(features[batch]), labels[batch]).backward()
            optimizer.step()
        with torch.no_grad():
            logits = network.eval()(features[validation_indices])
            loss = float(loss_function(logits, labels[validation_indices]))
        scheduler.step(loss)
        if loss < best_loss:
            best_network, best_loss, best_epoch = copy.deepcopy(network), loss, epoch
        if epoch - best_epoch >= EARLY_STOPPING_EPOCHS or not deadline.remaining_s:
            break
    with torch.no_grad():
        return best_network(features).sigmoid(), best_loss
