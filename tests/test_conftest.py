import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(("data_directory", "expected"), [(".", "1 failed"), ("", "1 skipped")])
def test_skip_fails_only_with_real_data(tmp_path, data_directory, expected):
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    (tmp_path / "test_skip.py").write_text("import pytest\ndef test_skip(): pytest.skip()")
    process = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"],
        cwd=tmp_path,
        env=os.environ | {"SECTORWISE_TEST_DATA": data_directory},
        capture_output=True,
        text=True,
    )
    assert expected in process.stdout
    assert process.returncode == bool(data_directory)
