"""The bounded closest-approach search against the unbounded one."""

import math

import numpy as np
import pytest

from warehouse.core.conflicts import build_cylinder_criteria, find_pair_conflict
from warehouse.core.paths import build_path
from warehouse.features.path_approach import find_path_approach


@pytest.mark.parametrize("step_b_s", [30.0, 23.0])
@pytest.mark.parametrize("during_s", [(0.0, 900.0), (100.0, 400.0), (61.0, 68.0)])
def test_path_approach_matches_unbounded_search(step_b_s, during_s):
    random = np.random.default_rng(0)
    criteria = build_cylinder_criteria(math.inf, math.inf)
    for _ in range(20):
        samples_a, samples_b = np.cumsum(random.normal(0, [0.05, 0.05, 500], (2, 31, 3)), axis=1)
        path_a, path_b = build_path(samples_a, 0.0, 30.0), build_path(samples_b, 0.0, step_b_s)
        expected = find_pair_conflict(path_a, path_b, criteria, during_s)

        actual = find_path_approach(path_a, path_b, math.inf, during_s)
        capped = find_path_approach(path_a, path_b, 0.99 * expected.lateral_nm, during_s)

        assert actual[2:5] == pytest.approx(expected[2:5], abs=1e-6)
        assert capped.lateral_nm == math.inf
