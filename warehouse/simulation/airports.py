"""The real airports that simulated flights use, with assumed traffic weights."""

from typing import NamedTuple

import numpy as np

from warehouse.core.jit import Floats

_CODES_BY_WEIGHT = {
    6.0: "EGLL LFPG EHAM EDDF LTFM LEMD EDDM LEBL LIRF",
    4.0: "EGKK LEPA EKCH ENGM LOWW EIDW ESSA LFPO EBBR EDDL EDDB EGSS EGCC LPPT LGAV LTAI",
    2.5: "LSZH LIMC EPWA EFHK LKPR EDDH LEMG LFMN EDDK EGGW LHBP LROP LLBG LTFJ EDDS",
    1.6: "LSGG LEAL LIPZ LIRN LIME LIML EGPH EGBB LFLL LFML LPPR LEIB GCLP GCTS LPFR LICC LGIR",
    1.0: "EGGD EGPF LFBO LFBD LFRS LEVC LEZL LEBB LIPE LIRP LICJ LIEO LIEE LIBD LMML LDSP LDDU "
    "LDZA LYBE LBSF LGTS LGRP LGKR LCLK EPKK EPGD EVRA EYVI ENBR ENZV ENVA ESGG EKBI EDDV EDDN "
    "EHEH EBCI ELLX LFSB GMMN GMMX DTTA DAAG HECA LTBJ LTAC LFKJ",
    0.6: "EGAA EGNT EGGP EGNX EGPD EICK BIKF LPMA LEST LEAS LEMH LEAM GCRR GCFV LFBZ LFMT LFRB "
    "LFQQ LFST LFKB LIMF LIPX LIBR LICA LIEA LIMJ LJLJ LOWS LOWG LZIB LDPL LDZD LYTV LQSA LATI "
    "LWSK LBBG LBWN LRCL LRTR LUKK LGKO LGSA LGSR LGZA LTBS LTFE LCPH EPKT EPWR EPPO EDDP EDDW "
    "EDDC EDLW EKYT ESMS ESPA ESNU ENTC ENBO EFOU EFRO EETN GMAD DTMB HEGN",
    1.2: "KJFK KEWR KORD KATL CYYZ OMDB OTHH OMAA OEJN",
}


class Airports(NamedTuple):
    """Parallel arrays with one entry per airport. `weights` are relative departure counts."""

    codes: np.ndarray
    latitudes_deg: Floats
    longitudes_deg: Floats
    elevations_ft: Floats
    weights: Floats


def load_airports() -> Airports:
    """Read the position and elevation of each listed airport from `airportsdata`."""
    import airportsdata

    database = airportsdata.load()
    rows = [
        (
            code,
            database[code]["lat"],
            database[code]["lon"],
            round(database[code]["elevation"], -2),
            weight,
        )
        for weight, codes in _CODES_BY_WEIGHT.items()
        for code in codes.split()
    ]
    return Airports(*map(np.array, zip(*rows, strict=True)))
