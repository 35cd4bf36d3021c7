import json
import subprocess
import sys
from pathlib import Path


def test_no_parser_crashes_hangs_or_mumbles():
    command = [sys.executable, Path(__file__).with_name("malformed.py"), "25"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert sum(row["refused"] for row in json.loads(result.stdout).values()) > 200
