"""The search and the selection of options on synthetic traffic, checked by brute force."""

from ml.resolution.options import OptionSelector
from ml.resolution.rl.rollout import run_episodes
from ml.resolution.search import AgentProposal, ClearanceSearch
from tests.support.hotspots import HOTSPOT_PARAMETERS
from tests.support.resolution import (
    CROSSING,
    evaluate_clearances,
    make_baseline,
    make_cases,
    make_crossing_plan,
    make_random_baseline,
    make_three_flight_baseline,
)
from tests.support.traffic import move_position
from warehouse.features.hotspots.alerts import find_mtca_pairs
from warehouse.features.hotspots.clusters import find_hotspots
from warehouse.features.hotspots.grid_traffic import extract_grid_traffic


def select_options(cases):
    """Return up to three options for each of `cases`, searched with no agent."""
    selector = OptionSelector(cases[0].baseline, cases[0].config, None, trial_budget=1500, seed=0)
    return selector.select_options(cases, 3)


def assert_minimal_solutions(case, solutions):
    """Assert that there are `solutions`, and that each is feasible only with all its clearances."""
    assert solutions
    for trial in solutions:
        assert trial.is_feasible
        for removed in trial.clearances:
            assert not evaluate_clearances(case, *(set(trial.clearances) - {removed})).is_feasible


def assert_targets_solved(baseline, changes, targets):
    """Assert that `changes` add no MTCA, and that the flights of each target form no hotspot."""
    samples = baseline.trajectories.to_dense(change.trajectory for change in changes.values())
    baseline_pairs = find_mtca_pairs(baseline.samples, HOTSPOT_PARAMETERS)
    assert find_mtca_pairs(samples, HOTSPOT_PARAMETERS) <= baseline_pairs
    for target in targets:
        target_samples = samples[target.flights, target.first_step :]
        traffic = extract_grid_traffic(target_samples, HOTSPOT_PARAMETERS)
        assert not len(find_hotspots(traffic, HOTSPOT_PARAMETERS).first_step)


def test_search_finds_minimal_solutions_among_blocking_traffic():
    blocking_plans = [
        make_crossing_plan("B", 180, 320),
        make_crossing_plan("C", 60, 380),
        make_crossing_plan("D", 175, 300),
    ]
    case = make_cases(make_three_flight_baseline(*blocking_plans))[0]
    assert_minimal_solutions(case, list(ClearanceSearch(case, 600).generate_solutions()))


def test_search_prunes_proposals_with_exhausted_budget():
    (case,) = make_cases(make_three_flight_baseline())
    (episodes,) = run_episodes([case], None, 30, seed=0)
    proposals = [
        AgentProposal(episode.clearances, episode.trial)
        for episode in episodes
        if len(episode.clearances) > 1
    ]
    assert any(proposal.trial.is_feasible for proposal in proposals)
    assert_minimal_solutions(case, list(ClearanceSearch(case, 1).generate_solutions(proposals)))


def test_options_are_feasible_alone_and_with_other_first_options():
    baseline = make_random_baseline(2)
    results = [result for result in select_options(make_cases(baseline)) if result.options]
    assert len(results) >= 5
    all_targets = [result.case.target for result in results]
    for result in results:
        other_changes = {
            flight: change
            for other in results
            if other is not result
            for flight, change in other.options[0].trial.changes.items()
        }
        for option in result.options:
            assert_targets_solved(baseline, option.trial.changes, [result.case.target])
            assert_targets_solved(baseline, other_changes | option.trial.changes, all_targets)


def test_no_option_is_selected_when_every_solution_adds_an_mtca():
    # The hotspot is too near for a speed or a direct, and every other level has head-on traffic.
    plans = [make_crossing_plan(f"A{i}", 120 * i, 340 + 10 * i, arrival_min=7) for i in range(3)]
    position = move_position(CROSSING, 0, 0.1)
    plans += [
        make_crossing_plan(f"B{i}{level}", 120 * i + 180, level, position, arrival_min=7)
        for i, levels in enumerate([(300, 320), (310, 330, 370, 390), (380, 400)])
        for level in levels
    ]
    case = make_cases(make_baseline(plans), max_clearances=2)[0]
    assert select_options([case])[0].options == []
