"""The `sectorwise` command."""
