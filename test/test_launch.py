import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.skipif(not shutil.which("launch_test"), reason="launch_testing is not installed")
def test_the_launch_files_under_launch_test():
    command = ["launch_test", Path(__file__).with_name("launch_files.py")]
    assert subprocess.run(command, timeout=400).returncode == 0
