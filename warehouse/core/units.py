"""Unit conversion factors. `A_PER_B` converts a value in unit B to unit A."""

M_PER_FT = 0.3048
M_PER_NM = 1852.0
MPS_PER_KT = M_PER_NM / 3600
MPS_PER_FPM = M_PER_FT / 60
FT_PER_FL = 100
S_PER_MIN = 60
S_PER_HOUR = 3600
S_PER_DAY = 86_400
