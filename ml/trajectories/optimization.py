"""Initialises the networks of `ml.trajectories.network`, and trains them with torch."""

from collections.abc import Callable
from itertools import pairwise

import torch

from ml.trajectories.network import Layers
from warehouse.core.jit import Floats

BATCH_SIZE = 128


def initialize_layers(inputs: torch.Tensor, *widths: int) -> list[torch.Tensor]:
    """Create random layers of `widths`, preceded by the statistics that standardise `inputs`."""
    # An infinite deviation disables an input that was constant in training, such as absent wind.
    std = inputs.std(dim=0)
    layers = [inputs.mean(dim=0), std.where(std > 1e-6, torch.inf)]
    for input_width, output_width in pairwise((inputs.shape[1], *widths)):
        weights = (2 * torch.rand(input_width, output_width) - 1) / input_width**0.5
        layers += [weights.requires_grad_(), torch.zeros(output_width, requires_grad=True)]
    return layers


def minimize_loss(
    layers: Layers,
    compute_loss: Callable[[Layers, torch.Tensor], torch.Tensor],
    case_count: int,
    step_count: int,
    learning_rate: float,
) -> None:
    """Train `layers` in place with AdamW, while `learning_rate` decays linearly to zero.

    `compute_loss` receives the layers and a random batch of indices below `case_count`.
    """
    optimizer = torch.optim.AdamW(layers[2:], learning_rate, weight_decay=0.1)
    for step in range(step_count):
        optimizer.param_groups[0]["lr"] = learning_rate * (1 - step / step_count)
        apply_gradients(optimizer, compute_loss(layers, torch.randint(case_count, (BATCH_SIZE,))))


def apply_gradients(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    """Backpropagate `loss`, and take one step of `optimizer`."""
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def to_tensor(values: Floats) -> torch.Tensor:
    """Copy `values` to a single-precision tensor."""
    return torch.tensor(values, dtype=torch.float32)


def to_arrays(layers: Layers) -> Layers:
    """Copy the tensors of `layers` to numpy arrays."""
    return [tensor.detach().numpy().copy() for tensor in layers]
