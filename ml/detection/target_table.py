"""Estimates the target's conditional table, whose 108 rows are too sparse to fit independently.

Each row has a Dirichlet prior centred on a logistic model in which the four areas' effects add up
in log-odds. The scale of the effects and the rows' concentration around that model are unknown, so
the posterior is a mixture over a grid of both.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import betaln, expit, softmax

_EFFECT_SCALES = (0.03, 0.1, 0.25, 0.6)
_INTERCEPT_SCALE = 4
"""The prior standard deviation of the intercept, as a multiple of an effect's."""
_TREND_SCALE = 3
"""The same for a linear trend over an area's states, from the middle to either end."""
_ROW_CONCENTRATIONS = (10, 30, 100, 300, 2000)
"""The weights, in records, of the logistic model in each row's prior."""
_MAX_NEWTON_STEPS = 50


class EffectDistribution(NamedTuple):
    """A normal distribution of the intercept and then of each state's effect, in log-odds."""

    mean: np.ndarray
    covariance: np.ndarray


class _LaplaceFit(NamedTuple):
    log_evidence: float
    concentration: float
    effects: EffectDistribution


def fit_effects(counts: np.ndarray) -> EffectDistribution:
    """Return the effects with the highest evidence, from `counts` by area states and outcome."""
    return max(_fit_grid(counts, None), key=lambda fit: fit.log_evidence).effects


def sample_target_table(
    counts: np.ndarray, prior: EffectDistribution | None, draw_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return P(detection) by area states: the posterior mean, followed by `draw_count` samples.

    `counts` are by area states and outcome. `prior` holds the effects fitted to other sectors.
    """
    design, fits = _build_design_matrix(counts.shape[:-1]), _fit_grid(counts, prior)
    missed_counts, detected_counts = counts.reshape(-1, 2).T[..., None]
    mixture_weights = softmax([fit.log_evidence for fit in fits])
    means, samples = [], []
    for fit, sample_count in zip(fits, rng.multinomial(draw_count, mixture_weights), strict=True):
        effect_samples = rng.multivariate_normal(*fit.effects, sample_count, method="cholesky")
        prior_means = expit(design @ np.vstack([fit.effects.mean, effect_samples]).T)
        alpha = fit.concentration * prior_means + detected_counts
        beta = fit.concentration * (1 - prior_means) + missed_counts
        means.append(alpha[:, 0] / (alpha + beta)[:, 0])
        samples.append(rng.beta(alpha[:, 1:], beta[:, 1:]))
    return np.column_stack([mixture_weights @ means, *samples]).reshape(*counts.shape[:-1], -1)


def _fit_grid(counts: np.ndarray, base_prior: EffectDistribution | None) -> list[_LaplaceFit]:
    """Fit each pair of effect scale and row concentration, with priors around `base_prior`."""
    design = _build_design_matrix(counts.shape[:-1])
    effect_count = design.shape[1]
    base_prior = base_prior or EffectDistribution(
        np.zeros(effect_count), np.diag([4.0] + [0.0] * (effect_count - 1))
    )
    unit_covariance = block_diag(
        _INTERCEPT_SCALE**2, *map(_build_ordinal_covariance, counts.shape[:-1])
    )
    priors = [
        EffectDistribution(base_prior.mean, base_prior.covariance + scale**2 * unit_covariance)
        for scale in _EFFECT_SCALES
    ]
    return [
        _fit_laplace(design, counts.reshape(-1, 2), prior, concentration)
        for prior in priors
        for concentration in _ROW_CONCENTRATIONS
    ]


def _build_ordinal_covariance(state_count: int) -> np.ndarray:
    """Return a prior covariance with a linear trend, without which the end states over-shrink."""
    trend = (
        _TREND_SCALE * (2 * np.arange(state_count) - (state_count - 1)) / max(state_count - 1, 1)
    )
    return np.eye(state_count) + np.outer(trend, trend)


def _build_design_matrix(shape: tuple[int, ...]) -> np.ndarray:
    """Return, for each cell of a table of `shape`, an intercept and one-hot state indicators."""
    states = np.indices(shape).reshape(len(shape), math.prod(shape))
    indicators = [np.eye(size)[state] for size, state in zip(shape, states, strict=True)]
    return np.hstack([np.ones((states.shape[1], 1)), *indicators])


def _fit_laplace(
    design: np.ndarray, row_counts: np.ndarray, prior: EffectDistribution, concentration: float
) -> _LaplaceFit:
    """Return the Laplace approximation of a logistic regression's posterior, by Newton's method."""
    missed_counts, detected_counts = row_counts.T
    totals, precision = missed_counts + detected_counts, np.linalg.inv(prior.covariance)
    # Beta-binomial overdispersion reduces what each record of a row says about the effects.
    record_weights = (concentration + 1) / (concentration + np.maximum(totals, 1))
    mean = np.zeros_like(prior.mean)
    for _ in range(_MAX_NEWTON_STEPS):
        probabilities = expit(design @ mean)
        variances = record_weights * totals * probabilities * (1 - probabilities)
        hessian = (design.T * variances) @ design + precision
        residuals = record_weights * (detected_counts - totals * probabilities)
        gradient = design.T @ residuals - precision @ (mean - prior.mean)
        step = np.linalg.solve(hessian, gradient)
        mean += step
        if np.abs(step).max() < 1e-4:
            break
    alpha, beta = concentration * probabilities, concentration * (1 - probabilities)
    log_likelihood = (
        betaln(alpha + detected_counts, beta + missed_counts) - betaln(alpha, beta)
    ).sum()
    log_determinant_ratio = np.linalg.slogdet(precision)[1] - np.linalg.slogdet(hessian)[1]
    offset = mean - prior.mean
    log_evidence = log_likelihood + (log_determinant_ratio - offset @ precision @ offset) / 2
    posterior = EffectDistribution(mean, np.linalg.inv(hessian))
    return _LaplaceFit(float(log_evidence), concentration, posterior)
