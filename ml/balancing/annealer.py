"""One annealing run, from the relaxation's rounded schedule to a valid one.

Capacities are penalties that start at the relaxation's prices. In the early stages a row costs
nearly the same whether or not it is full, so flights exchange slots freely. The penalties then rise
until no row is overloaded. The constants were tuned on days that no reported result uses.
"""

import numpy as np

from ml.balancing.kernels.annealing import RowPenalties, StageParameters, anneal_stage
from ml.balancing.kernels.problem import BalancingProblem, count_loads
from ml.balancing.reduction import (
    ReducedProblem,
    encode_keys,
    find_candidate_keys,
    merge_keys,
    reduce_problem,
)
from ml.balancing.search import SearchContext
from ml.balancing.solution import compute_overload_penalty, repair_schedule, select_best_schedule
from warehouse.core.jit import Ints

COOLING_STAGES = 40
MAX_FEASIBILITY_STAGES = 90
"""After cooling, up to this many stages with rising penalties remove the remaining overload."""
MAX_FEASIBILITY_STAGES_IF_INFEASIBLE = 15
"""The same limit, when some overload is proved to be unavoidable."""
STAGE_TIME_FRACTIONS = (0.1, 0.55, 0.95)
"""A slow run skips stages, to start cooling, end it and finish at these fractions of its time."""
STAGES_PER_REDUCTION = 8
MAX_OPTIONS = 12
REFERENCE_PRICE_SCALE = 4
"""The relaxation's `price_scale` at which the cost-valued constants apply unscaled."""
SCALING_EXPONENTS = (0.8, 0.45)
"""Their exponents of `price_scale` before and after cooling. The last must resolve one minute."""
CANDIDATE_MARGIN = 2.7
"""A delay is a candidate if its priced cost is within this of its flight's minimum."""


def run_annealing(
    problem: BalancingProblem, context: SearchContext, sweep_count: int, seed: tuple[int, ...]
) -> Ints:
    """Return a repaired schedule after about `sweep_count` passes over the flights."""
    relaxation, deadline = context.relaxation, context.deadline.allocate_fraction(1)
    rng = np.random.default_rng(seed)
    penalties = RowPenalties(relaxation.prices.copy(), *np.zeros((2, len(relaxation.prices))))
    best_delays = delays = relaxation.round_schedule(problem)
    last_stage = COOLING_STAGES + (
        MAX_FEASIBILITY_STAGES_IF_INFEASIBLE if context.min_overload else MAX_FEASIBILITY_STAGES
    )
    stage, iteration, sweeps_per_stage = 0.0, 0, max(sweep_count // COOLING_STAGES, 1)
    while stage <= last_stage and deadline.remaining_s:
        parameters, cost_scale = _compute_stage_parameters(stage, problem, context)
        is_cooled = stage >= COOLING_STAGES
        if iteration % (2 if is_cooled else STAGES_PER_REDUCTION) == 0:
            reduced = _reduce_around_schedule(problem, context, delays, penalties, cost_scale)
        reduced_penalties = RowPenalties(*(values[reduced.rows] for values in penalties))
        options, stage_seed = reduced.select_options(delays), int(rng.integers(2**31))
        best_options = anneal_stage(
            reduced.options, reduced_penalties, options, parameters, sweeps_per_stage, stage_seed
        )
        for values, reduced_values in zip(penalties, reduced_penalties, strict=True):
            values[reduced.rows] = reduced_values
        delays = reduced.to_schedule(options)
        best_delays = select_best_schedule(problem, best_delays, reduced.to_schedule(best_options))
        if is_cooled and problem.compute_overload(best_delays) <= context.min_overload:
            break
        scheduled_stage = np.interp(
            deadline.elapsed_fraction, STAGE_TIME_FRACTIONS, (0, COOLING_STAGES, last_stage)
        )
        stage, iteration = max(stage + 1, float(scheduled_stage)), iteration + 1
    return repair_schedule(problem, best_delays)


def _compute_stage_parameters(
    stage: float, problem: BalancingProblem, context: SearchContext
) -> tuple[StageParameters, float]:
    """Return the parameters of `stage`, and the factor that scales the cost-valued ones."""
    progress, extra_stages = min(stage / COOLING_STAGES, 1.0), max(stage - COOLING_STAGES, 0.0)
    exponent = float(np.interp(progress, (0, 1), SCALING_EXPONENTS))
    cost_scale = (context.relaxation.price_scale / REFERENCE_PRICE_SCALE) ** exponent

    def interpolate_geometrically(initial: float, final: float) -> float:
        return cost_scale * initial * (final / initial) ** progress

    # The factor is capped for the spread: if all full rows were equally expensive, nothing would
    # direct a flight to the rows that can take it. Only the per-row surcharges keep rising.
    penalty_factor = 1.4**extra_stages
    overload_factor = 1 if context.min_overload else 1 + extra_stages / 10
    parameters = StageParameters(
        temperature=interpolate_geometrically(0.28, 0.12),
        spread=interpolate_geometrically(0.2, 0.9) * min(penalty_factor, 20),
        spread_ratio=min(0.025 * context.relaxation.price_scale, 0.4) * progress,
        price_step=cost_scale * 0.008,
        surcharge_step=interpolate_geometrically(0.012, 0.12) * min(penalty_factor, 8),
        discount_step=cost_scale * 0.017,
        growth_ratio=0.006 * (progress + extra_stages / 15),
        decay_ratio=0.007 / penalty_factor,
        max_penalty=compute_overload_penalty(problem) * overload_factor,
    )
    return parameters, cost_scale


def _reduce_around_schedule(
    problem: BalancingProblem,
    context: SearchContext,
    delays: Ints,
    penalties: RowPenalties,
    cost_scale: float,
) -> ReducedProblem:
    """Reduce `problem` to `delays` and the candidates at the rows' prices or current penalties."""
    prices, surcharges, discounts = penalties
    excess = count_loads(problem, delays) - problem.capacities
    margin = CANDIDATE_MARGIN * cost_scale
    full_costs = prices + surcharges + 1.5 * margin * (excess > 0)
    row_costs = np.where(excess >= 0, full_costs, np.maximum(prices - discounts - 0.2 * margin, 0))
    keys = merge_keys(
        context.relaxation.keys[context.relaxation.shares > 0.01],
        encode_keys(problem, delays),
        find_candidate_keys(problem, prices, margin, MAX_OPTIONS),
        find_candidate_keys(problem, row_costs, 0.75 * margin, MAX_OPTIONS),
    )
    return reduce_problem(problem, keys)
