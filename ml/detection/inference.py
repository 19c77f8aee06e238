"""Exact inference, vectorized over the posterior draws of a network's tables.

The probability of the evidence is linear in each table. Variable elimination computes it, and
reverse-mode differentiation of the same pass gives its gradient in every parameter, from which all
marginals and the tornado analysis follow.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

type ConditionalTables = Mapping[str, np.ndarray]
"""By variable: an array with an axis per parent, then one for its state and one for the draw."""
type ParentMap = Mapping[str, tuple[str, ...]]
type Evidence = Mapping[str, int]
"""The observed state index of some variables."""


class EvidenceProbability(NamedTuple):
    """The probability of the evidence by draw, and its derivative by each entry of each table."""

    probability: np.ndarray
    gradients: dict[str, np.ndarray]


class _Factor(NamedTuple):
    axes: tuple[int, ...]
    values: np.ndarray
    operand_indices: tuple[int, ...] = ()
    """The two factors that this one is the product of; empty for a table."""


def propagate_evidence(
    parents: ParentMap, tables: ConditionalTables, evidence: Evidence
) -> EvidenceProbability:
    """Return the probability of `evidence`, and its gradient with respect to `tables`."""
    axis_by_name = {name: axis for axis, name in enumerate(parents)}
    masks = {name: np.ones((tables[name].shape[-2], 1)) for name in parents}
    for name, state in evidence.items():
        masks[name] = np.eye(len(masks[name]))[:, [state]]
    factors = [
        _Factor(
            tuple(axis_by_name[member] for member in (*parents[name], name)),
            tables[name] * masks[name],
        )
        for name in parents
    ]
    _eliminate_variables(factors, [len(mask) for mask in masks.values()])

    gradients = {len(factors) - 1: np.ones_like(factors[-1].values)}
    for index in reversed(range(len(parents), len(factors))):
        output_gradient = _Factor(factors[index].axes, gradients.pop(index))
        operands = factors[index].operand_indices
        for operand, other in (operands, operands[::-1]):
            gradients[operand] = _multiply_factors(
                output_gradient, factors[other], factors[operand].axes
            )
    table_gradients = {name: gradients[axis] * masks[name] for name, axis in axis_by_name.items()}
    return EvidenceProbability(factors[-1].values, table_gradients)


def compute_marginals(
    parents: ParentMap, tables: ConditionalTables, evidence: Evidence
) -> dict[str, np.ndarray]:
    """Return each variable's probabilities given `evidence`, by state and draw."""
    probability, gradients = propagate_evidence(parents, tables, evidence)
    return {
        name: (tables[name] * gradient).reshape(-1, *gradient.shape[-2:]).sum(axis=0) / probability
        for name, gradient in gradients.items()
    }


def _eliminate_variables(factors: list[_Factor], state_counts: list[int]) -> None:
    """Append pairwise products to `factors`, smallest first, until the last one has no axes."""
    active_indices = set(range(len(factors)))

    def find_factors(axis: int) -> list[int]:
        return [index for index in sorted(active_indices) if axis in factors[index].axes]

    def compute_product_size(indices: list[int]) -> int:
        axes = {axis for index in indices for axis in factors[index].axes}
        return math.prod(state_counts[axis] for axis in axes)

    while len(active_indices) > 1:
        groups = [group for group in map(find_factors, range(len(state_counts))) if len(group) > 1]
        group = min(groups, key=compute_product_size, default=sorted(active_indices))
        left, right = sorted(group, key=lambda index: factors[index].values.size)[:2]
        active_indices -= {left, right}
        input_axes = sorted({*factors[left].axes, *factors[right].axes})
        output_axes = tuple(axis for axis in input_axes if find_factors(axis))
        active_indices.add(len(factors))
        product = _multiply_factors(factors[left], factors[right], output_axes)
        factors.append(_Factor(output_axes, product, (left, right)))


def _multiply_factors(left: _Factor, right: _Factor, output_axes: tuple[int, ...]) -> np.ndarray:
    """Return the product, summed to `output_axes`. An axis in neither factor gets length 1."""
    present_axes = [axis for axis in output_axes if axis in left.axes or axis in right.axes]
    product = np.einsum(
        left.values, [*left.axes, ...], right.values, [*right.axes, ...], [*present_axes, ...]
    )
    new_positions = [index for index, axis in enumerate(output_axes) if axis not in present_axes]
    return np.expand_dims(product, tuple(new_positions))
