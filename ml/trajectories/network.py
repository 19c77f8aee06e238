"""A multilayer perceptron as plain arrays, so that torch trains it and numpy alone applies it."""

from collections.abc import Sequence
from typing import Any

type Layers = Sequence[Any]
"""The inputs' means and standard deviations, and then each layer's weights and biases."""


def apply_network(layers: Layers, inputs: Any) -> Any:
    """Standardise `inputs`, and apply `layers` with ReLUs between. Takes arrays or tensors."""
    mean, std, *parameters = layers
    values = ((inputs - mean) / std).clip(-8, 8)
    for index in range(0, len(parameters), 2):
        activations = values.clip(min=0) if index else values
        values = activations @ parameters[index] + parameters[index + 1]
    return values
