import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

from tests.dbt_project.planted import make_passing_pair

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_tutorial_code_blocks_run(tmp_path):
    pd.concat(make_passing_pair("aaaa1", (46, 7), 3)).to_csv(tmp_path / "tracks.csv", index=False)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    environment.pop("SECTORWISE_WORKSPACE", None)
    outputs = [
        subprocess.check_output(
            ["sh", "-ec", code] if language == "sh" else ["python", "-c", code],
            cwd=tmp_path,
            env=environment,
            text=True,
        )
        for language, code in re.findall(r"(?s)```(sh|python)\n(.*?)```", TUTORIAL.read_text())
    ]
    assert len(pd.read_csv(tmp_path / "losses.csv")) == 1
    assert "TAAAA1A" in outputs[-3]
    assert outputs[-2:] == ["2\n", "2\n"]
