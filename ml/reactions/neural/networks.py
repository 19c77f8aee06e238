"""The paper's VAE: a recurrent encoder of modes, and a decoder of actions from a sampled mode.

The attributes `knots`, `embed`, `cells`, `mode` and `decoder` are keys of stored state dicts.
"""

from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.reactions.dataset import ReactionDataset
from ml.reactions.features import StateFeatures
from ml.reactions.models import ReactionScores
from ml.reactions.neural.sampling import SequenceWindowSampler
from ml.reactions.targets import ACTION_NAMES, QUANTITY_NAMES, QUANTITY_SCALES
from warehouse.settings.reactions import ReactionsSettings

HIDDEN_SIZE = 64
BIN_COUNT = 6
"""The bins of each feature's piecewise linear encoding."""
KNOT_SAMPLE_SIZE = 1000
SEQUENCES_PER_BATCH = 1024
LEARNING_RATE = 6e-3
WEIGHT_DECAY = 0.3
DROPOUT_PROBABILITY = 0.1
GROUP_LASSO_WEIGHT = 0.012
GUMBEL_TEMPERATURE = 0.7
QUANTITY_LOSS_WEIGHT = 0.2
DECODER_HEAD_SIZES = [len(ACTION_NAMES), len(QUANTITY_NAMES), len(QUANTITY_NAMES)]


class ModeEncoder(nn.Module):
    """An LSTM that classifies states as C1 or C2. Mode C0 follows from the inputs."""

    knots: Tensor
    """Each feature's quantiles, which are the bin edges of its piecewise linear encoding."""

    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.register_buffer("knots", torch.zeros(BIN_COUNT + 1, feature_count))
        self.embed = nn.Linear((BIN_COUNT + 1) * feature_count, HIDDEN_SIZE)
        self.cells = nn.ModuleList(
            [nn.LSTMCell(HIDDEN_SIZE + 2, HIDDEN_SIZE), nn.LSTMCell(HIDDEN_SIZE, HIDDEN_SIZE)]
        )
        self.mode = nn.Linear(2 * HIDDEN_SIZE, 2)

    @classmethod
    def fit(cls, dataset: ReactionDataset, settings: ReactionsSettings, seed: int) -> Self:
        """Train a network on `settings.training_steps` batches of `dataset`."""
        torch.set_num_threads(1)  # The networks are too small to benefit from more threads.
        torch.manual_seed(seed)
        rng, matrix = np.random.default_rng(seed), dataset.features.matrix
        feature_count = matrix.shape[1]
        network = cls(feature_count)
        knot_rows = rng.choice(np.flatnonzero(dataset.is_reaction), KNOT_SAMPLE_SIZE)
        quantiles = torch.linspace(0.01, 0.99, BIN_COUNT + 1)
        knot_sample = torch.from_numpy(matrix[knot_rows])
        network.knots = knot_sample.nanquantile(quantiles, dim=0).nan_to_num()

        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        actions, quantities = torch.tensor(dataset.actions).long(), torch.tensor(dataset.quantities)
        sampler = SequenceWindowSampler(dataset, rng)
        for step in range(settings.training_steps):
            progress = (step + 0.5) / settings.training_steps
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(10 * progress, 1 - progress)
            rows, logits, modes, hidden = network.unroll_sequences(matrix, *sampler.sample_batch())
            losses = functional.cross_entropy(logits, (actions[rows] > 0).long(), reduction="none")
            losses = losses + network.compute_action_losses(
                hidden, modes, actions[rows], quantities[rows]
            )
            weights = torch.from_numpy(sampler.loss_weights[rows])
            # There are many features and few actions, so a group lasso selects among the features.
            feature_norms = network.embed.weight.view(-1, feature_count).norm(dim=0)
            penalty = GROUP_LASSO_WEIGHT * feature_norms.sum()
            optimiser.zero_grad()
            ((losses * weights).sum() / weights.sum() + penalty).backward()
            optimiser.step()
        return network.eval()

    def unroll_sequences(
        self, matrix: np.ndarray, start_rows: np.ndarray, lengths: np.ndarray
    ) -> tuple[np.ndarray, Tensor, Tensor, Tensor]:
        """Run the LSTM over the sequences of `matrix` given by `start_rows` and `lengths`.

        Return the rows visited, and the mode logits, one-hot mode and hidden features of each.
        A step's input includes the previous mode: sampled in training, and otherwise the argmax.
        """
        order = np.argsort(-lengths, kind="stable")
        rows_by_step = [
            start_rows[order][lengths[order] > step] + step for step in range(lengths.max())
        ]
        rows = np.concatenate(rows_by_step)
        embeddings = self._embed_features(torch.from_numpy(matrix[rows]))
        modes, step_outputs = torch.zeros(len(start_rows), 2), []
        cell_states = [(torch.zeros(len(start_rows), HIDDEN_SIZE),) * 2 for _ in self.cells]
        for step_embeddings in embeddings.split([len(step_rows) for step_rows in rows_by_step]):
            active_count = len(step_embeddings)
            activations = torch.cat([step_embeddings, modes[:active_count]], dim=1)
            for layer, cell in enumerate(self.cells):
                active_state = tuple(tensor[:active_count] for tensor in cell_states[layer])
                cell_states[layer] = cell(activations, active_state)
                activations = cell_states[layer][0]
            hidden = torch.cat([activations, step_embeddings], dim=1)
            logits = self.mode(hidden)
            if self.training:
                modes = functional.gumbel_softmax(logits, GUMBEL_TEMPERATURE, hard=True)
            else:
                modes = functional.one_hot(logits.argmax(dim=1), 2).float()
            step_outputs.append((logits, modes, hidden))
        logits, modes, hidden = map(torch.cat, zip(*step_outputs, strict=True))
        return rows, logits, modes, hidden

    def compute_action_losses(
        self, hidden: Tensor, modes: Tensor, actions: Tensor, quantities: Tensor
    ) -> Tensor:
        """Return the decoder's loss for each row, which is zero as the encoder has no decoder."""
        return torch.zeros(len(hidden))

    def decode_actions(self, hidden: Tensor) -> list[Tensor]:
        """Return the optional fields of `ReactionScores`, of which the encoder has none."""
        return []

    @torch.no_grad()
    def predict_scores(self, features: StateFeatures) -> ReactionScores:
        """Score each state in `features`, given the earlier states of its sequence."""
        torch.set_num_threads(1)
        start_rows = np.flatnonzero(features.is_sequence_start)
        lengths = np.diff(start_rows, append=len(features.matrix))
        batch_rows, batch_outputs = [], []
        for batch_start in range(0, len(start_rows), SEQUENCES_PER_BATCH):
            batch = slice(batch_start, batch_start + SEQUENCES_PER_BATCH)
            rows, logits, _, hidden = self.unroll_sequences(
                features.matrix, start_rows[batch], lengths[batch]
            )
            batch_rows.append(rows)
            batch_outputs.append([logits[:, 1] - logits[:, 0], *self.decode_actions(hidden)])
        order = np.argsort(np.concatenate(batch_rows))
        fields = zip(*batch_outputs, strict=True)
        return ReactionScores(*(torch.cat(tensors).numpy()[order] for tensors in fields))

    def save_parameters(self, path_stem: Path) -> None:
        """Write the state dict to `path_stem` plus `.pt`."""
        torch.save(self.state_dict(), path_stem.with_suffix(".pt"))

    @classmethod
    def load_parameters(cls, path_stem: Path) -> Self:
        """Read the network that `save_parameters` wrote to `path_stem`, in evaluation mode."""
        state_dict = torch.load(path_stem.with_suffix(".pt"), weights_only=True)
        network = cls(state_dict["knots"].shape[1])
        network.load_state_dict(state_dict)
        return network.eval()

    def _embed_features(self, matrix: Tensor) -> Tensor:
        """Embed each feature's piecewise linear encoding and its missing-value indicator."""
        values = matrix[:, None]
        bin_widths = self.knots.diff(dim=0).clamp(min=1e-3)
        bin_fractions = ((values - self.knots[:-1]) / bin_widths).clamp_(0, 1)
        encoded = torch.cat([bin_fractions.sub_(0.5).nan_to_num_(), values.isnan()], dim=1)
        embeddings = self.embed(encoded.flatten(1)).relu()
        return functional.dropout(embeddings, DROPOUT_PROBABILITY, self.training)


class ReactionVae(ModeEncoder):
    """The encoder with an action decoder, whose gradient passes through a Gumbel-softmax mode."""

    def __init__(self, feature_count: int) -> None:
        super().__init__(feature_count)
        self.decoder = nn.Sequential(
            nn.Linear(2 * HIDDEN_SIZE + 2, HIDDEN_SIZE),
            nn.ReLU(),
            nn.Linear(HIDDEN_SIZE, sum(DECODER_HEAD_SIZES)),
        )

    def compute_action_losses(
        self, hidden: Tensor, modes: Tensor, actions: Tensor, quantities: Tensor
    ) -> Tensor:
        """Return each row's cross-entropy on `actions` plus its error on the known `quantities`."""
        action_logits, sign_logits, magnitudes = self._run_decoder(hidden, modes)
        targets = quantities.nan_to_num() / torch.tensor(QUANTITY_SCALES)
        errors = (magnitudes - targets.abs()).abs() + functional.binary_cross_entropy_with_logits(
            sign_logits, (targets >= 0).float(), reduction="none"
        )
        quantity_losses = QUANTITY_LOSS_WEIGHT * (errors * quantities.isfinite()).sum(dim=1)
        return functional.cross_entropy(action_logits, actions, reduction="none") + quantity_losses

    def decode_actions(self, hidden: Tensor) -> list[Tensor]:
        """Return the kind probabilities and the quantities for `hidden`, given mode C1."""
        c1_modes = torch.tensor([0.0, 1.0]).expand(len(hidden), 2)
        action_logits, sign_logits, magnitudes = self._run_decoder(hidden, c1_modes)
        quantities = sign_logits.sign() * magnitudes.relu() * torch.tensor(QUANTITY_SCALES)
        return [action_logits[:, 1:].softmax(dim=1), quantities]

    def _run_decoder(self, hidden: Tensor, modes: Tensor) -> tuple[Tensor, ...]:
        """Return the action logits, sign logits and magnitudes.

        Sign and magnitude are separate because the mean of left and right turns is near zero.
        """
        return self.decoder(torch.cat([hidden, modes], dim=1)).split(DECODER_HEAD_SIZES, dim=1)
