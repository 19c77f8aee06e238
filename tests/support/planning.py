"""Plans of synthetic flights, a rule-based controller and a brute-force separation check."""

from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa

from ml.planning.day_plan import DayPlan
from ml.reactions.baselines import RouteDistanceRule
from ml.reactions.controller import DecisionParameters, LearnedController
from tests.support.traffic import GEOD, M_PER_NM
from warehouse.core.prediction.predictor import TrajectoryPredictor
from warehouse.settings.planning import PlanningSettings
from warehouse.settings.separation import SeparationSettings


def make_day_plan(*flight_plans, **settings):
    """Return a `DayPlan` of `flight_plans` with no actions, under the planning `settings`."""
    points = pd.concat(flight_plans).rename(
        columns={"latitude": "latitude_deg", "longitude": "longitude_deg"}
    )
    flights = TrajectoryPredictor().prepare(pa.Table.from_pandas(points))
    return DayPlan(flights, PlanningSettings(**settings), SeparationSettings())


def make_level_controller(level_change_ft):
    """Return a controller that changes level by `level_change_ft` for any approach under 5 NM."""
    parameters = DecisionParameters(
        model_name="route_distance",
        thresholds={"all": -5.0},
        calibration=[1.0, 5.0],
        kind_frequencies=[0.0, 0.0, 1.0],
        median_quantities=[0.0, 0.0, level_change_ft, 0.0],
    )
    return LearnedController("sector-ignorant", RouteDistanceRule(), parameters)


def compute_min_distances_nm(samples):
    """Return each pair's minimum distance while under 800 ft apart, by pyproj every 0.5 s."""
    at_s, paths = np.arange(samples["at_s"].min(), samples["at_s"].max(), 0.5), {}
    for flight, rows in samples.groupby("flight"):
        columns = (rows[name] for name in ("longitude_deg", "latitude_deg", "altitude_ft"))
        paths[flight] = np.array(
            [np.interp(at_s, rows["at_s"], column, np.nan, np.nan) for column in columns]
        )
    min_distances_nm = {}
    for (flight_a, path_a), (flight_b, path_b) in combinations(paths.items(), 2):
        is_near = (np.abs(path_a - path_b).T < [0.2, 0.2, 800]).all(axis=1)
        distances_m = GEOD.inv(*path_a[:2, is_near], *path_b[:2, is_near])[2]
        min_distances_nm[flight_a, flight_b] = distances_m.min(initial=np.inf) / M_PER_NM
    return pd.Series(min_distances_nm)
