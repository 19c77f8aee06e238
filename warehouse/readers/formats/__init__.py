"""The file formats of the field. Each module converts its files to the plain layouts."""
