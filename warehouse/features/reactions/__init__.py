"""Features of a flight and its neighbours, computed only from data known at that timestamp."""
