"""The data of `sectorwise demo`."""
