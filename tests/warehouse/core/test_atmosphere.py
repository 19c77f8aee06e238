"""Tests of the standard atmosphere and of table interpolation."""

import numpy as np
import pytest

from warehouse.core import atmosphere


@pytest.mark.parametrize(
    ("altitude_ft", "temperature_k", "pressure_pa"),
    [(0.0, 288.15, 101_325), (18_000.0, 252.49, 50_600), (39_000.0, 216.65, 19_677)],
)
def test_isa_matches_icao_table(altitude_ft, temperature_k, pressure_pa):
    assert atmosphere.compute_isa_temperature_k(altitude_ft) == pytest.approx(
        temperature_k, abs=0.01
    )
    interpolated_pa = atmosphere.interpolate_at_altitude(atmosphere.PRESSURES_PA, altitude_ft)
    assert interpolated_pa == pytest.approx(pressure_pa, rel=1e-3)


def test_cas_to_mach_matches_known_crossover_altitude():
    assert atmosphere.convert_cas_to_mach(300, np.array(29_314)) == pytest.approx(0.78, abs=1e-3)


def test_interpolation_clamps_out_of_range_index():
    values = [
        atmosphere.interpolate_at_index(np.array([1.0, 3.0]), index)
        for index in (-5.0, 0.25, 9.0, np.nan)
    ]
    assert values == pytest.approx([1, 1.5, 3, 1], abs=1e-4)
