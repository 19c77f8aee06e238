"""The same jobs done with other tools, each run in an environment of its own."""
