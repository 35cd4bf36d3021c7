"""`retina calibrate`."""

from __future__ import annotations

import argparse
import contextlib
from pathlib import Path

from retina_ros.calibrating.procedure import Procedure
from retina_ros.calibrating.rig import Rig
from retina_ros.cli import camera_options
from retina_ros.cli.files import check_output, write_output
from retina_ros.cli.runtime import interruptible
from retina_ros.devices.driver import Limits
from retina_ros.devices.lens import Lens
from retina_ros.devices.masks import Mask
from retina_ros.devices.remote import COMMAND_RATE, Remote
from retina_ros.retina.records import DEFAULT_FOV_DEG

_REPORT_RATE = 20.0  # Hz; enough to see when a move begins


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Describe the verb."""
    camera_options.add(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE.yaml", help="the calibration to write")
    add(
        "--fov-deg",
        type=float,
        default=DEFAULT_FOV_DEG,
        help="at the widest (default: %(default)s)",
    )
    add("--camera-info-file", default="", metavar="FILE.yaml", help="in place of --fov-deg")
    add("--mask", default="", metavar="X,Y,W,H", help="a burnt-in clock, in pixels")
    add("--max-speed", type=float, default=Limits.max_speed, help="rad/s (default: %(default)s)")


def run(arguments: argparse.Namespace) -> None:
    """Move the camera, and save what that shows."""
    if not (1 <= arguments.fov_deg <= 170 and 0.05 <= arguments.max_speed <= 3):
        raise ValueError("--fov-deg must be 1 to 170, and --max-speed 0.05 to 3")
    inputs = (arguments.camera_info_file, arguments.password_file, arguments.ca_file)
    check_output(arguments.out, map(Path, inputs))
    lens, mask = Lens(arguments.fov_deg, arguments.camera_info_file), Mask(arguments.mask)
    link, open_video = camera_options.open_camera(arguments)
    with interruptible() as interrupted:
        rig = Rig(Remote(link, COMMAND_RATE, _REPORT_RATE), open_video, mask, interrupted)
        with contextlib.closing(rig):
            rig.wait_until_ready()
            print(f"Calibrating {rig.remote.description}. Keep the scene still.")
            result = Procedure(rig, lens, arguments.max_speed, print).run()
    write_output(arguments.out, result.to_bytes())
    delays = f"command delay {result.command_delay:.3f} s, video delay {result.video_delay:.3f} s"
    if not result.pan.radians:
        delays = f"delay {result.command_delay + result.video_delay:.3f} s; it reports no position"
    print(f"Wrote {arguments.out}: {delays}. Launch with calibration:={arguments.out}")
