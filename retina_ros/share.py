"""Where the files that are not Python were installed."""

from __future__ import annotations

import os
import sys
from pathlib import Path


def share_directory() -> Path:
    """Return the folder that holds the installed `config`, `launch` and `msg`."""
    prefixes = [*map(str, Path(__file__).parents), sys.prefix]
    for prefix in [*prefixes, *os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)]:
        if (share := Path(prefix, "share", "retina_ros")).is_dir():
            return share
    raise FileNotFoundError("cannot find share/retina_ros: source the workspace that has it")
