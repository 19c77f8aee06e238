"""A module per page, each with a `TITLE`, an `ICON`, a `PLACE` in the menu and `render`."""
