"""Splits by time and by group."""

import numpy as np
import pandas as pd
import pytest

from ml.common.splits import assign_time_folds, sample_holdout_groups, split_by_time


@pytest.mark.parametrize(
    ("periods", "fractions", "expected"),
    [
        pytest.param("abcdefghij", (0.4,), ["abcdef", "ghij"], id="two parts"),
        pytest.param("abcdefghij", (0.2, 0.3), ["abcde", "fg", "hij"], id="three parts"),
        pytest.param("abcd", (0.01,), ["abc", "d"], id="tiny fraction"),
        pytest.param("abcd", (0.99,), ["a", "bcd"], id="large fraction"),
        pytest.param("abc", (0.4, 0.5), ["a", "b", "c"], id="one period per part"),
        pytest.param("ab", (0.2, 0.3), ["a", "", "b"], id="too few periods"),
        pytest.param("a", (0.4,), ["", "a"], id="single period"),
        pytest.param("", (0.4,), ["", ""], id="no periods"),
    ],
)
def test_split_by_time_returns_consecutive_parts(periods, fractions, expected):
    assert split_by_time(periods, *fractions) == expected


def test_time_folds_assign_flight_spanning_midnight_to_its_first_day():
    flight_ids = pd.Series(["a", "b", "b", "c"])
    timestamps = pd.Timestamp("2024-05-01") + pd.to_timedelta(pd.Series([9, 23, 25, 30]), "h")
    assert assign_time_folds(flight_ids, timestamps, 2).tolist() == [0, 0, 0, 1]


def test_holdout_groups_are_whole_and_stratified():
    groups = pd.Series(np.repeat(np.arange(20), 3))
    is_positive = np.isin(np.arange(60), [0, 3, 6, 9])
    is_held_out = sample_holdout_groups(groups, is_positive, 0.25, seed=0).reshape(20, 3)
    assert (is_held_out == is_held_out[:, :1]).all()
    assert (is_held_out[:4, 0].sum(), is_held_out[4:, 0].sum()) == (1, 4)


def test_time_folds_are_blocks_of_flights_within_single_day():
    flight_ids = pd.Series(np.tile(np.arange(10), 2))
    timestamps = pd.Series(pd.date_range("2024-05-01", periods=20, freq="min"))
    assert assign_time_folds(flight_ids, timestamps, 5).tolist() == (flight_ids // 2).tolist()
