"""A module per command, each with a `command` function. They import heavy code lazily."""
