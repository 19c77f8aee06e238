"""Loading of `released/predictor.skops`, which has every kind of estimator.

The first release wrote it with Python 3.11, scikit-learn 1.9.1 and XGBoost 3.2.0, and stored its
predictions for the synthetic `visits.parquet`, some of whose features are NaN, in `outputs.npz`.
"""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import InconsistentVersionWarning

from ml.actions import storage
from warehouse.errors import SectorwiseError

RELEASED_DIRECTORY = Path(__file__).parent / "released"


def test_released_predictor_gives_same_outputs_without_warnings():
    visits = pd.read_parquet(RELEASED_DIRECTORY / "visits.parquet")
    with warnings.catch_warnings(record=True, action="always") as caught_warnings:
        outputs = storage.load_predictor(RELEASED_DIRECTORY).predict(visits)
    assert [str(warning.message) for warning in caught_warnings] == []
    with np.load(RELEASED_DIRECTORY / "outputs.npz") as expected:
        assert [" ".join(target) for target in outputs] == list(expected)
        for target, values in outputs.items():
            np.testing.assert_allclose(values, expected[" ".join(target)], rtol=1e-6)


def test_unverified_sklearn_upgrade_warns(monkeypatch):
    monkeypatch.setattr(storage, "VERIFIED_UPGRADES", set())
    with pytest.warns(InconsistentVersionWarning):
        storage.load_predictor(RELEASED_DIRECTORY)


def test_incompatible_tree_layout_raises_advice_to_retrain(monkeypatch):
    monkeypatch.setattr(storage, "_convert_archive", lambda archive: archive)
    with pytest.raises(SectorwiseError, match=r"scikit-learn 1\.9\.1.*train actions"):
        storage.load_predictor(RELEASED_DIRECTORY)
