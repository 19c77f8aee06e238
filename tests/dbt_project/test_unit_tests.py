"""Runs the dbt unit tests that the models' YAML files define."""

import json
from collections import Counter

from tests.support.workspaces import run_plain_dbt
from warehouse.store.workspace import SETTINGS_NAME

UNIT_TEST_COUNT = 41
# Each value would change the output of a unit test that read it.
NON_DEFAULT_SETTINGS = """
[tracks]
max_gap_s = 600
resample_step_s = 20

[visits]
sliver_s = 400
count_step_min = 15

[plans]
match_margin_min = 600
max_altitude_ft = 30000
"""


def test_dbt_unit_tests_pass_under_non_default_settings(workspace):
    (workspace.path / SETTINGS_NAME).write_text(NON_DEFAULT_SETTINGS)
    run_plain_dbt(
        workspace, "build", "--exclude-resource-type=test", "--vars", "sectorwise_unit_tests: true"
    )
    results = json.loads((workspace.path / "target" / "run_results.json").read_text())["results"]
    statuses = Counter(
        result["status"] for result in results if result["unique_id"].startswith("unit_test.")
    )
    assert statuses == {"pass": UNIT_TEST_COUNT}
