"""The workspace, its database and what is recorded in it."""
