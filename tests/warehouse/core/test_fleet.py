"""Tests of type matching, categories and measured vertical rates."""

import numpy as np
import pyarrow as pa
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from warehouse.core.aircraft.fleet import MODEL_BY_SIMILAR_TYPE, Fleet
from warehouse.core.aircraft.type_table import compute_performance_parameters, load_aircraft_types


@pytest.mark.parametrize(
    ("arguments", "model", "is_stand_in"),
    [
        ((" b738 ",), "B738", False),
        (("DH8D",), "FAST_TURBOPROP", True),
        (("A35K",), "A359", True),
        ((None,), "A320", True),
        (("ZZZZ", 110, 4000), "PISTON", True),
        (("ZZZZ", 250, 37_000), "A320", True),
    ],
)
def test_match_type_flags_fallback_models(arguments, model, is_stand_in):
    fleet = Fleet()
    match = fleet.match_type(*arguments)
    assert (fleet.types["designator"][match.row], match.is_stand_in) == (model, is_stand_in)


def test_similar_types_map_to_existing_models_without_shadowing():
    models = set(load_aircraft_types()["designator"])
    assert set(MODEL_BY_SIMILAR_TYPE.values()) <= models
    assert not set(MODEL_BY_SIMILAR_TYPE) & models


def test_categories_are_ordered_by_mass_and_match_sklearn():
    types = load_aircraft_types()
    category = dict(zip(types["designator"], types["category"], strict=True))
    assert set(category.values()) == set(range(1, 8))
    assert category["PISTON"] < category["TURBOPROP"] < category["E190"] < category["A320"]
    assert category["A320"] == category["B738"] < category["B77W"] == category["A359"]
    expected = AgglomerativeClustering(7).fit_predict(compute_performance_parameters(types))
    assert adjusted_rand_score(expected, types["category"]) == 1


def test_measured_rates_affect_only_their_type_and_altitude_band():
    band = {"aircraft_type": "B736", "altitude_ft": 21_000, "climb_fpm": 3000, "descent_fpm": None}
    fleet = Fleet(pa.Table.from_pylist([band]))
    measured, baseline = (fleet.types[fleet.match_type(name).row] for name in ("B736", "B737"))
    assert measured["climb_fpm"][21] == 3000 != baseline["climb_fpm"][21]
    assert measured["climb_fpm"][30] == baseline["climb_fpm"][30]
    np.testing.assert_array_equal(measured["descent_fpm"], baseline["descent_fpm"])
