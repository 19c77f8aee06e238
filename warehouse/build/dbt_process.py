"""The dbt command line, started with less frequent garbage collection."""

import atexit
import gc

if __name__ == "__main__":
    # Importing and parsing allocate millions of objects that all stay alive.
    gc.set_threshold(500_000, 50, 50)
    atexit.register(gc.freeze)

    from dbt.cli.main import cli

    cli(prog_name="dbt")
