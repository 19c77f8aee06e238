"""Samples the training batches of the recurrent networks."""

import numpy as np

from ml.reactions.dataset import ReactionDataset
from ml.reactions.metrics import compute_row_weights

WINDOW_LENGTH = 4
WINDOWS_PER_BATCH = 144


class SequenceWindowSampler:
    """Draws short windows of sequences, with row weights that balance modes C1 and C2.

    Sequences with no reaction are subsampled. Each reaction occurs at six offsets on the time
    grid and at any position in a window, which also trains the encoder on states with no history.
    """

    def __init__(self, dataset: ReactionDataset, rng: np.random.Generator) -> None:
        self._rng = rng
        is_sequence_start = dataset.features.is_sequence_start
        sequence_indices = is_sequence_start.cumsum() - 1
        self._sequence_starts = np.flatnonzero(is_sequence_start)[sequence_indices]
        self._sequence_ends = np.bincount(sequence_indices).cumsum()[sequence_indices]
        has_reaction = (np.bincount(sequence_indices, dataset.is_reaction) > 0)[sequence_indices]
        sampling_weights = compute_row_weights(has_reaction, "balanced")
        self._cumulative_probabilities = sampling_weights.cumsum() / sampling_weights.sum()
        mode_weights = compute_row_weights(dataset.is_reaction, "balanced")
        self.loss_weights = (mode_weights / sampling_weights).astype(np.float32)

    def sample_batch(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the start row and the length of each of `WINDOWS_PER_BATCH` windows."""
        draws = self._rng.random(WINDOWS_PER_BATCH)
        rows = np.searchsorted(self._cumulative_probabilities[:-1], draws)
        start_rows = rows - self._rng.integers(WINDOW_LENGTH, size=len(rows))
        end_rows = np.minimum(start_rows + WINDOW_LENGTH, self._sequence_ends[rows])
        start_rows = np.maximum(start_rows, self._sequence_starts[rows])
        return start_rows, end_rows - start_rows
