"""`python -m retina_ros.cli` is the `retina` command."""

import sys

from retina_ros.cli import main

sys.exit(main())
