"""A graph neural network over an integer program's columns and rows, and its training loop."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from warehouse.core.jit import Floats, Ints

HIDDEN_SIZE = 24
LAYER_COUNT = 2
LEARNING_RATE = 3e-3


@dataclass(frozen=True)
class BipartiteGraph:
    """The feature matrices of a program's columns and rows, and its non-zero entries as edges."""

    columns: Tensor
    rows: Tensor
    edges: Tensor
    """Shape (2, edge count): each edge's column index and row index."""

    @classmethod
    def from_arrays(cls, columns: Floats, rows: Floats, edges: Ints) -> BipartiteGraph:
        """Build a graph with asinh-scaled features, so that cases of any size share one scale."""
        column_features, row_features = (
            torch.asinh(torch.tensor(features, dtype=torch.float32)) for features in (columns, rows)
        )
        return cls(column_features, row_features, torch.tensor(edges, dtype=torch.int64))


@dataclass(frozen=True)
class GraphExample:
    """A training example: groups of candidate columns, with an expert's distribution over each."""

    graph: BipartiteGraph
    candidates: Tensor
    groups: Tensor
    """The zero-based group of each candidate."""
    targets: Tensor
    """The expert's probability of each candidate. They sum to one in each group."""


class BipartiteGraphNetwork(nn.Module):
    """Scores each column by message passing. The submodules' names are keys of stored weights."""

    def __init__(self, column_feature_count: int, row_feature_count: int) -> None:
        super().__init__()
        self.embed_columns = _create_mlp(column_feature_count)
        self.embed_rows = _create_mlp(row_feature_count)
        self.to_rows = nn.ModuleList(_create_mlp(2 * HIDDEN_SIZE) for _ in range(LAYER_COUNT))
        self.to_columns = nn.ModuleList(_create_mlp(2 * HIDDEN_SIZE) for _ in range(LAYER_COUNT))
        self.score = nn.Linear(HIDDEN_SIZE, 1)
        self.shortcut = nn.Linear(column_feature_count, 1)

    def forward(self, graph: BipartiteGraph) -> Tensor:
        """Return a logit for each column of `graph`."""
        columns, rows = self.embed_columns(graph.columns), self.embed_rows(graph.rows)
        edge_columns, edge_rows = graph.edges
        for to_rows, to_columns in zip(self.to_rows, self.to_columns, strict=True):
            rows = rows + to_rows(_aggregate_messages(rows, edge_rows, columns, edge_columns))
            columns = columns + to_columns(
                _aggregate_messages(columns, edge_columns, rows, edge_rows)
            )
        return (self.score(columns) + self.shortcut(graph.columns))[:, 0]

    def save_weights(self, path: Path) -> None:
        """Write the state dict to `path`."""
        torch.save(self.state_dict(), path)

    @classmethod
    def from_file(cls, path: Path) -> BipartiteGraphNetwork:
        """Load the network at `path`, taking its feature counts from the weights' shapes."""
        weights = torch.load(path, weights_only=True)
        network = cls(*(weights[f"embed_{side}.0.weight"].shape[1] for side in ("columns", "rows")))
        network.load_state_dict(weights)
        return network


def compute_grouped_log_softmax(logits: Tensor, groups: Tensor) -> Tensor:
    """Return the log-softmax of `logits` within each of the zero-based `groups`."""
    zeros = torch.zeros(int(groups.max()) + 1)
    maxima = zeros.scatter_reduce(0, groups, logits.detach(), "amax", include_self=False)
    logits = logits - maxima[groups]
    return logits - zeros.index_add(0, groups, logits.exp()).log()[groups]


def compute_log_loss(logits: Tensor, example: GraphExample) -> Tensor:
    """Return the mean cross-entropy over the groups of `example`, given a logit per column."""
    log_probabilities = compute_grouped_log_softmax(logits[example.candidates], example.groups)
    return -(example.targets * log_probabilities).sum() / example.targets.sum()


def fit_network(
    train_examples: Sequence[GraphExample],
    validation_examples: Sequence[GraphExample],
    epoch_count: int,
    seed: int,
) -> BipartiteGraphNetwork:
    """Train for `epoch_count` epochs, and return the checkpoint with the lowest validation loss."""
    torch.manual_seed(seed)
    rng, graph = np.random.default_rng(seed), train_examples[0].graph
    network = BipartiteGraphNetwork(graph.columns.shape[1], graph.rows.shape[1])
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, epoch_count)
    best_network, best_loss = network, np.inf
    for _ in range(epoch_count):
        for index in rng.permutation(len(train_examples)):
            optimizer.zero_grad()
            compute_log_loss(network(train_examples[index].graph), train_examples[index]).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
        scheduler.step()
        with torch.no_grad():
            loss = sum(
                float(compute_log_loss(network(example.graph), example))
                for example in validation_examples
            )
        if loss <= best_loss:
            best_network, best_loss = copy.deepcopy(network), loss
    return best_network


def _create_mlp(input_size: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(input_size, HIDDEN_SIZE), nn.ReLU(), nn.Linear(HIDDEN_SIZE, HIDDEN_SIZE)
    )


def _aggregate_messages(
    targets: Tensor, target_indices: Tensor, sources: Tensor, source_indices: Tensor
) -> Tensor:
    """Concatenate each of `targets` with the sum of its `sources`, divided by sqrt(degree + 1)."""
    messages = sources.index_select(0, source_indices)
    sums = torch.zeros_like(targets).index_add(0, target_indices, messages)
    degrees = torch.bincount(target_indices, minlength=len(targets))[:, None]
    return torch.cat([targets, sums / (degrees + 1).sqrt()], 1)
