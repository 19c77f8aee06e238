"""Aircraft types and their performance models."""
