"""Mapping of aircraft types to performance models, adjusted by measured vertical rates."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from warehouse.core.aircraft.performance import Records, fill_descent_distances
from warehouse.core.aircraft.type_table import load_aircraft_types
from warehouse.core.atmosphere import ALTITUDES_FT

_SIMILAR_TYPES_BY_MODEL = {
    "A318": "BCS1 B461 B462 B463 RJ70 RJ85 RJ1H",
    "A19N": "BCS3",
    "A332": "A306 A30B A338 A3ST",
    "A333": "A339 A337",
    "A343": "A342 A345 A346 IL96",
    "A359": "A35K",
    "B734": "B732 B733 B735 B712 MD81 MD82 MD83 MD87 MD88 MD90",
    "B737": "B736",
    "B744": "B741 B742 B743 B74S A124",
    "B752": "B753 T204",
    "B763": "B762 B764 A310",
    "B772": "MD11 DC10",
    "B77W": "B77L B778 B779",
    "B789": "B78X",
    "C550": "C25A C25B C25C C25M C500 C501 C510 C525 C551 C560 C56X E50P E55P PC24 BE40 PRM1 "
    "HDJT SF50 EA50",
    "CRJ9": "CRJ7 CRJX",
    "E145": "E135 E35L E45X CRJ1 CRJ2 J328",
    "E190": "E290 SU95 F70 F100",
    "E195": "E295",
    "E75L": "E75S",
    "GLF6": "GLF4 GLF5 GA5C GA6C GA7C GLEX GL5T GL7T G280 GALX FA50 FA7X FA8X F900 F2TH CL30 "
    "CL35 CL60 C680 C68A C700 C750 E545 E550 H25B LJ35 LJ45 LJ60 LJ75",
    "FAST_TURBOPROP": "DH8D SB20 D328 P180 C130 C30J A400",
    "TURBOPROP": "AT43 AT44 AT45 AT46 AT72 AT73 AT75 AT76 DH8A DH8B DH8C SF34 F50 E120 JS41 ATP "
    "AN26 C295",
    "LIGHT_TURBOPROP": "PC12 BE20 B350 BE9L B190 TBM7 TBM8 TBM9 SW4 JS31 JS32 P46T L410 D228",
    "PISTON": "C150 C152 C172 C182 C206 P28A P28R PA28 PA32 PA34 PA44 SR20 SR22 DA40 DA42 DA62 "
    "DR40 BE36 M20P",
}
MODEL_BY_SIMILAR_TYPE = {
    name: model for model, names in _SIMILAR_TYPES_BY_MODEL.items() for name in names.split()
}
_DEFAULT_MODEL_SPEED_LIMITS_KT = (("PISTON", 170), ("TURBOPROP", 300), ("A320", math.inf))
_MAX_PROPELLER_ALTITUDE_FT = 27_000
_RATE_BLEND_RANGE_FT = 4000
"""The distance from a measured altitude band at which its rates have zero weight."""


class TypeMatch(NamedTuple):
    """A row of `Fleet.types`, and whether it is a stand-in: the model of a different type."""

    row: int
    is_stand_in: bool


class Fleet:
    """Performance models by type, using measured climb and descent rates where available.

    `measured_rates` has the columns aircraft_type (ZZZZ for flights of unknown type), altitude_ft,
    climb_fpm and descent_fpm. The last two are null where too few flights were observed.
    """

    def __init__(self, measured_rates: pa.Table | None = None) -> None:
        self.types: Records = load_aircraft_types()
        self._model_rows = {str(name): row for row, name in enumerate(self.types["designator"])}
        self._measured_rows: dict[tuple[str, int], int] = {}
        bands_by_type: dict[str, list[dict]] = {}
        for band in [] if measured_rates is None else measured_rates.to_pylist():
            bands_by_type.setdefault(_normalize_designator(band["aircraft_type"]), []).append(band)
        for designator, bands in bands_by_type.items():
            self._add_measured_model(
                designator, sorted(bands, key=lambda band: band["altitude_ft"])
            )

    def match_type(
        self, designator: str | None, speed_kt: float = math.inf, altitude_ft: float = 0
    ) -> TypeMatch:
        """Return the model for `designator`, falling back to that of a similar type.

        An unlisted type gets a default model, selected by the flight's maximum `speed_kt` and
        `altitude_ft`.
        """
        name = _normalize_designator(designator)
        model = name if name in self._model_rows else MODEL_BY_SIMILAR_TYPE.get(name)
        if model is None:
            if altitude_ft > _MAX_PROPELLER_ALTITUDE_FT or not speed_kt > 0:
                speed_kt = math.inf
            model = next(
                model for model, limit_kt in _DEFAULT_MODEL_SPEED_LIMITS_KT if speed_kt <= limit_kt
            )
        row = self._model_rows[model]
        return TypeMatch(self._measured_rows.get((name, row), row), model != name)

    def _add_measured_model(self, designator: str, bands: list[dict]) -> None:
        """Append a copy of the type's model whose rates are blended with those of `bands`."""
        row = self.match_type(designator).row
        model = self.types[row : row + 1].copy()
        for field in ("climb_fpm", "descent_fpm"):
            measurements = [
                (band["altitude_ft"], abs(band[field])) for band in bands if band[field]
            ]
            if measurements:
                altitudes_ft, rates_fpm = np.array(measurements, dtype=float).T
                band_distance_ft = np.abs(ALTITUDES_FT[:, None] - altitudes_ft).min(axis=1)
                weight = np.clip(2 - 2 * band_distance_ft / _RATE_BLEND_RANGE_FT, 0, 1)
                measured_fpm = np.interp(ALTITUDES_FT, altitudes_ft, rates_fpm)
                model[field] += weight * (measured_fpm - model[field])
        fill_descent_distances(model[0])
        self._measured_rows[designator, row] = len(self.types)
        self.types = np.concatenate([self.types, model]).astype(model.dtype)


def _normalize_designator(designator: str | None) -> str:
    """Strip and upper-case `designator`. A missing one becomes ZZZZ."""
    return (designator or "").strip().upper() or "ZZZZ"
